// The report of `bench`: its recommendation, its charts, its rows, and the details of the row that is chosen.

function addBench(parent, report) {
  const rows = report.results;
  const top = add(parent, 'section', 'card', element('h2', '', report.recommendation ? 'Recommendation' : 'Results'));
  if (report.recommendation) add(top, 'p', 'recommendation', report.recommendation);
  const fixed = [...settingValues(rows)].filter(([, values]) => values.length === 1);
  add(top, 'p', 'muted', formatSettings(fixed.map(([name, [value]]) => [name, value])));
  if (report.interrupted) add(top, 'p', 'notice warn', 'The sweep was interrupted. These are the rows that had finished.');
  if ([report, ...rows].some((part) => part.measured === false)) addPredictionNotice(top);
  if (!rows.length) return;

  const varying = varyingSettings(rows);
  const listing = add(parent, 'section', 'card', element('h2', '', 'Rows'));
  add(listing, 'p', 'hint', 'Choose a row, or a point in a chart, to see its details below.');
  const table = addTable(listing, benchColumns(varying), rows);
  table.className = 'choosable';
  const lines = [...table.tBodies[0].rows];
  const details = add(parent, 'section', 'card');

  function show(row) {
    for (const line of lines) line.removeAttribute('aria-current');
    lines[rows.indexOf(row)].setAttribute('aria-current', 'true');
    details.replaceChildren();
    addRowDetails(details, row, varying);
  }

  function choose(row) {
    show(row);
    details.firstChild.scrollIntoView({block: 'nearest', behavior: 'smooth'});
  }

  lines.forEach((line, index) => {
    line.tabIndex = 0;
    line.addEventListener('click', () => choose(rows[index]));
    line.addEventListener('keydown', (event) => event.key === 'Enter' && choose(rows[index]));
  });
  addCurves(top, rows, report.gpu, choose);
  show(firstRowToShow(rows));
}

function hasFinding(row) {
  return !row.skipped && row.verdict !== 'completes';
}

// The fastest row, of those with a timeline if there are any.
function firstRowToShow(rows) {
  const drawn = rows.filter((row) => row.timeline);
  const rate = (row) => row.kernels_per_second ?? 0;
  return (drawn.length ? drawn : rows).reduce((best, row) => (rate(row) > rate(best) ? row : best));
}

function benchColumns(varying) {
  const limit = (row) => (row.skipped ? badge('skipped') : hasFinding(row) ? verdictBadge(row.verdict) : row.limit);
  const evidence = (row) =>
    row.skipped ?? (hasFinding(row) ? row.error?.message || row.reason || row.causes?.join(', ') : row.evidence);
  return [
    ['Mapping', (row) => row.mapping, 'word'],
    ...varying.map((name) => [name, (row) => settingsOf(row).get(name), 'number']),
    ['Kernels/s', (row) => formatRate(row.kernels_per_second), 'number'],
    ['Noise', (row) => formatNoise(row.noise), 'number'],
    ['Change', (row) => comparisonBadge(row.comparison), 'word'],
    ['Launch p50', (row) => formatSeconds(row.launch_seconds?.p50), 'number'],
    ['At once', (row) => formatCount(row.peak_concurrency), 'number'],
    ['Limit', limit, 'word'],
    ['Evidence', evidence, 'sentence'],
  ];
}

function comparisonBadge(comparison) {
  if (!comparison) return null;
  const {change, ratio} = comparison;
  const tone = change === 'faster' ? 'good' : change === 'slower' ? 'bad' : '';
  return badge(ratio == null ? change : `${change} ${ratio.toFixed(2)}×`, tone);
}

function addRowDetails(parent, row, varying) {
  const settings = formatSettings([...settingsOf(row)].filter(([name]) => varying.includes(name)));
  const headline = add(parent, 'div', 'headline', element('h2', '', row.mapping), element('span', 'muted', settings),
                       hasFinding(row) ? verdictBadge(row.verdict) : null, comparisonBadge(row.comparison));
  if (row.skipped) {
    add(parent, 'p', 'notice warn', `Skipped: ${row.skipped}`);
    return;
  }
  for (const cause of row.causes ?? []) headline.append(badge(cause));
  if (row.limit) add(parent, 'p', '', element('strong', '', `Limit: ${row.limit}. `), row.evidence);
  const latency = (times) => times && [times.p50, times.p99, times.max].map(formatSeconds).join(' / ');
  addFigures(parent, [
    ['Kernels a second', formatRate(row.kernels_per_second)],
    ['Noise', formatNoise(row.noise)],
    ['Chains a second', formatRate(row.chains_per_second)],
    ['Launch call: p50 / p99 / max', latency(row.launch_seconds)],
    ['Chain: p50 / p99 / max', latency(row.chain_seconds)],
    ['Most at once', formatCount(row.peak_concurrency)],
    ['Mean at once', formatNumber(row.mean_concurrency)],
    ['SMs used', formatCount(row.sms_used)],
    ['Fairness', row.fairness?.toFixed(2)],
  ]);
  addFinding(parent, row);
}
