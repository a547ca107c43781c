// The sections for `run -- COMMAND`.

function isProvoked({results}) {
  return results.length === 1 && 'holds' in results[0];
}

function addProvoked(parent, {results: [result]}) {
  const card = add(parent, 'section', 'card');
  add(card, 'div', 'headline', element('h2', '', result.summary), verdictBadge(result.verdict), passBadge(result));
  add(card, 'pre', '', result.account.join('\n')).dataset.holds = result.holds.length;
  if (result.fix_trials) {
    add(card, 'h3', '', 'Fixes that were tried under the same holds');
    addTable(card, [
      ['Fix', (trial) => trial.fix, 'sentence'],
      ['Result', (trial) => trial.status.replace('-', ' '), 'word'],
      ['Why', (trial) => trial.detail, 'sentence'],
    ], result.fix_trials);
  }
  add(card, 'p', '', result.replay_command ? 'Replay: ' : 'Again: ', element('code', '', result.replay_command ?? result.rerun));
  if (result.output) add(addDetails(card, 'The last output of the program'), 'pre', '', result.output);
  addTable(addDetails(card, `The ${plural(result.sites.length, 'site')} that it reached`), [
    ['Call', (site) => site.call, 'word'],
    ['Inside', (site) => site.within],
    ['At', formatFrame],
    ['Tries that held there', (site) => formatCount(site.held_in_tries), 'number'],
  ], result.sites);
  for (const each of [result, ...result.other_processes]) {
    if (each.verdict !== 'completes' || each.warnings.length) addProcess(parent, each);
  }
}

// The threads of a predicted deadlock, side by side.
function addPredictedOrder(parent, {order}) {
  const steps = ['first', 'then'].flatMap((when) => order.map((part) => ({part, step: part[when]})));
  const cell = ({what, ...at}) => element('span', '', what, ' ', element('code', '', formatFrame(at)));
  addTable(parent, order.map((part) => [part.who, (row) => (row.part === part ? cell(row.step) : null), 'sentence']), steps);
}
