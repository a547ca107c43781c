// Reads the embedded JSON document and builds the page. Each drawing leaves a count of what it drew in a data
// attribute, and the root gets `ready` or `error`, for tests/browser.

addEventListener('error', (event) => {
  document.documentElement.dataset.error = event.message;
  document.getElementById('report').prepend(element('p', 'notice bad', `Part of this report could not be drawn: ${event.message}`));
});

addEventListener('DOMContentLoaded', () => {
  const report = JSON.parse(document.getElementById('data').textContent);
  const page = document.getElementById('report');
  const summary = summaryOf(report);
  document.getElementById('summary').textContent = summary;
  document.title = `streamjam: ${summary}`;
  document.body.classList.toggle('curves-only', location.hash === '#curves-only');
  addRefusals(page, report.refused);
  if (report.command === 'bench') addBench(page, report);
  else if (report.command === 'watch') addWatch(page, report);
  else if (isProvoked(report)) addProvoked(page, report);
  else addResults(page, report.results);
  document.documentElement.dataset.ready = 'true';
});

function summaryOf({command, gpu, results, refused}) {
  if (command === 'bench') return `bench${gpu ? ` on ${gpu}` : ''}, ${plural(results.length, 'row')}`;
  if (command === 'watch') return summaryOfWatch({results});
  const notRun = refused?.length ? `, ${refused.length} not run` : '';
  if (results.length === 1 && !notRun) return `${results[0].verdict} in ${results[0].scenario}`;
  return `${plural(results.length, 'scenario')}, ${results.filter((result) => !result.passed).length} failed${notRun}`;
}

function addRefusals(parent, refused) {
  if (!refused?.length) return;
  const card = add(parent, 'section', 'card', element('h2', '', 'Refused'));
  for (const refusal of refused) {
    const place = formatPlace(refusal) + (refusal.line && refusal.column ? `:${refusal.column}` : '');
    add(card, 'p', 'notice bad', element('code', '', place), ` ${refusal.message}`);
  }
}

// Several results get a table of contents first.
function addResults(parent, results) {
  const anchor = (result) => `result-${results.indexOf(result) + 1}`;
  if (results.length > 1) {
    addTable(add(parent, 'section', 'card', element('h2', '', 'Results')), [
      ['Scenario', (result) => Object.assign(element('a', '', result.scenario), {href: `#${anchor(result)}`})],
      ['Result', passBadge],
      ['Verdict', (result) => result.verdict],
      ['Causes', (result) => result.causes?.join(', ')],
      ['On', placeOfRun, 'word'],
    ], results);
  }
  for (const result of results) addResult(parent, result).id = anchor(result);
}
