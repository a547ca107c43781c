// The report of `bench` for a program: the advice, the mappings, and the blame and timeline of the one that is chosen.

function summaryOfProgramBench({program, gpu}) {
  return `bench of ${program}${gpu ? ` on ${gpu}` : ''}`;
}

function addProgramBench(parent, report) {
  const top = add(parent, 'section', 'card', element('h2', '', report.recommendation ? 'Recommendation' : 'Results'));
  if (report.failure) return addFailedRun(parent, top, report);
  if (report.recommendation) add(top, 'p', 'recommendation', report.recommendation);
  if (report.interrupted) add(top, 'p', 'notice warn', 'It was interrupted. These figures come from the runs that had finished.');
  for (const note of report.notes) add(top, 'p', 'muted', `Note: ${note}.`);
  const rows = report.results;
  if (!rows.length || rows[0].skipped) return;

  const listing = add(parent, 'section', 'card', element('h2', '', 'Mappings'));
  add(listing, 'p', 'hint', 'Choose a row to see why its kernels started late. Click a heading to sort. ' +
      `Time leaves out start-up, which is taken to be the first ${formatCount(report.start_up_launches)} of the launches.`);
  const mark = addChoosableTable(listing, programColumns(rows[report.recommended]), rows.filter((row) => !row.skipped), show);
  for (const row of rows.filter(({skipped}) => skipped)) add(listing, 'p', 'hint', `${titleOfVariation(row)} was skipped: ${row.skipped}.`);
  const details = add(parent, 'section', 'card');
  const runs = rows.map((row) => ({title: titleOfVariation(row), timeline: row.timeline}));

  function show(row) {
    mark(row);
    details.replaceChildren(element('h2', '', titleOfVariation(row)));
    for (const remark of remarksOn(row)) add(details, 'p', 'notice warn', remark);
    if (row.blame) addBlame(details, row.blame);
    addComparedTimelines(details, runs, rows.indexOf(row), row === rows[0] ? report.recommended ?? -1 : 0, () => {});
  }
  show(rows[0]);
}

function addFailedRun(parent, top, {program, failure}) {
  add(top, 'p', 'notice bad', `${program} ${failure.message}, so there are no figures.`);
  if (failure.standard_error) add(top, 'pre', '', failure.standard_error);
  if (failure.results.some((result) => result.verdict !== 'completes')) addWatch(parent, failure);
}

function titleOfVariation({mapping, settings}) {
  const words = formatSettings(Object.entries(settings));
  return words && (mapping === 'as-written' || mapping === 'pool') ? words : [mapping, words].filter(Boolean).join(', ');
}

function remarksOn({changed, reliances}) {
  return [changed && `Changed the result: ${changed}.`, ...reliances.map(({message}) => `Warning: ${message}.`)].filter(Boolean);
}

function programColumns(recommended) {
  return [
    ['Mapping', (row) => element('span', '', titleOfVariation(row), ' ', row === recommended ? badge('recommended', 'good') : null), 'word', titleOfVariation],
    ['Time', (row) => formatSeconds(row.seconds), 'number', (row) => row.seconds],
    ['Kernels/s', (row) => formatRate(row.kernels_per_second), 'number', (row) => row.kernels_per_second],
    ['Noise', (row) => formatNoise(row.noise), 'number'],
    ['Gain', (row) => comparisonBadge(row.gain), 'word', (row) => row.gain?.ratio],
    ['Change', (row) => comparisonBadge(row.comparison), 'word', (row) => row.comparison?.ratio],
    ['Whole run', (row) => formatSeconds(row.whole_run_seconds), 'number', (row) => row.whole_run_seconds],
    ['Remarks', (row) => remarksOn(row)[0], 'sentence'],
  ];
}

function addBlame(parent, blame) {
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  addFigures(parent, [
    ['Late kernels', `${formatCount(blame.late_kernels)} of ${formatCount(blame.kernels)}`],
    ['Lost, over all streams', formatSeconds(blame.seconds_lost)],
    ['With a cause', percent(blame.explained)],
    ['Mean at once', formatNumber(blame.mean_concurrency)],
  ]);
  if (!blame.lines.length) return;
  const fixes = new Map(blame.causes.map(({cause, fix}) => [cause, fix]));
  const shown = blame.lines.filter((line) => line.seconds_lost >= blame.seconds_lost / 500).slice(0, 50);
  add(parent, 'h3', '', 'Lines, by the time lost');
  addTable(parent, [
    ['Lost', (line) => formatSeconds(line.seconds_lost), 'number', (line) => line.seconds_lost],
    ['Share', (line) => percent(line.seconds_lost / blame.seconds_lost), 'number'],
    ['Cause', (line) => line.cause, 'word'],
    ['Line', (line) => `${formatPlace({file: line.file.split('/').pop(), line: line.line})}${line.function ? ` in ${line.function}` : ''}`, 'sentence'],
    ['Which', (line) => line.reason, 'sentence'],
    ['What may help', (line) => fixes.get(line.cause), 'sentence'],
  ], shown);
}
