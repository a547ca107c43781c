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
  const recommended = rows[report.recommended];
  const listing = add(parent, 'section', 'card', element('h2', '', 'Rows'));
  add(listing, 'p', 'hint', 'Choose a row, or a point in a chart, to see its details below. Click a heading to sort. ' +
      '“Of the best” is the rate as a share of the fastest mapping’s with the same settings.');
  const mark = addChoosableTable(listing, benchColumns(rows, varying, recommended), rows, choose);
  const details = add(parent, 'section', 'card');
  const runs = rows.map((row) => ({title: [row.mapping, variedSettingsOf(row, varying)].filter(Boolean).join(', '), timeline: row.timeline}));
  let compared = -1;

  function show(row) {
    mark(row);
    details.replaceChildren();
    addRowDetails(details, row, varying, row === recommended);
    if (!row.skipped) addFinding(details, row, () => addComparedTimelines(details, runs, rows.indexOf(row), compared, (index) => (compared = index)));
  }

  function choose(row) {
    show(row);
    details.firstChild.scrollIntoView({block: 'nearest', behavior: 'smooth'});
  }

  addCurves(top, rows, report.gpu, choose);
  show(recommended ?? rows.find(hasFinding) ?? rows.find((row) => row.timeline) ?? rows[0]);
}

function hasFinding(row) {
  return !row.skipped && row.verdict !== 'completes';
}

function variedSettingsOf(row, varying) {
  return formatSettings([...settingsOf(row)].filter(([name]) => varying.includes(name)));
}

function benchColumns(rows, varying, recommended) {
  const limit = (row) => (row.skipped ? badge('skipped') : hasFinding(row) ? verdictBadge(row.verdict) : row.limit);
  const evidence = (row) =>
    row.skipped ?? (hasFinding(row) ? row.error?.message || row.reason || row.causes?.join(', ') : evidenceOf(row));
  // With a single mapping, it is the settings that compete.
  const rivalsKey = distinct(rows.map((row) => row.mapping)).length > 1 ? (row) => variedSettingsOf(row, varying) : () => '';
  const best = new Map();
  for (const row of rows) best.set(rivalsKey(row), Math.max(best.get(rivalsKey(row)) ?? 0, row.kernels_per_second ?? 0));
  const share = (row) => (row.kernels_per_second ? row.kernels_per_second / best.get(rivalsKey(row)) : null);
  return [
    ['Mapping', (row) => element('span', '', row.mapping, ' ', row === recommended ? badge('recommended', 'good') : null), 'word', (row) => row.mapping],
    ...varying.map((name) => [name, (row) => settingsOf(row).get(name), 'number']),
    ['Kernels/s', (row) => formatRate(row.kernels_per_second), 'number', (row) => row.kernels_per_second],
    ['Of the best', (row) => formatRatio(share(row)), 'number', share],
    ['Noise', (row) => formatNoise(row.noise), 'number'],
    ['Change', (row) => comparisonBadge(row.comparison), 'word', (row) => row.comparison?.ratio],
    ['Launch p50', (row) => formatSeconds(row.launch_seconds?.p50), 'number'],
    ['At once', (row) => formatCount(row.peak_concurrency), 'number'],
    ['Limit', limit, 'word'],
    ['Evidence', evidence, 'sentence'],
  ];
}

function evidenceOf(row) {
  return row.limit_is_measured ? `measured: ${row.evidence}` : row.evidence;
}

function comparisonBadge(comparison) {
  if (!comparison) return null;
  const {change, ratio} = comparison;
  const tone = change === 'faster' ? 'good' : change === 'slower' ? 'bad' : '';
  return badge(ratio == null ? change : `${change} ${formatRatio(ratio)}`, tone);
}

function addRowDetails(parent, row, varying, isRecommended) {
  const settings = variedSettingsOf(row, varying);
  const headline = add(parent, 'div', 'headline', element('h2', '', row.mapping), element('span', 'muted', settings),
                       isRecommended ? badge('recommended', 'good') : null, hasFinding(row) ? verdictBadge(row.verdict) : null, comparisonBadge(row.comparison));
  if (row.skipped) {
    add(parent, 'p', 'notice warn', `Skipped: ${row.skipped}`);
    return;
  }
  for (const cause of row.causes ?? []) headline.append(badge(cause));
  if (row.limit) add(parent, 'p', '', element('strong', '', `Limit: ${row.limit} `), row.limit_is_measured ? badge('measured', 'good') : badge('inferred', 'warn'), ` ${row.evidence}`);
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
}
