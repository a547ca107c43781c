// The charts of `bench`: kernels a second against a setting, with a line for each mapping, or bars if nothing varies.

const MOST_CHARTS = 4;  // With more, a selector shows one at a time.
const MOST_LINES = 4;  // With more, they would lie on each other, so each mapping gets a chart of its own.
const MARKERS = ['circle', 'rect', 'triangle', 'rectRot'];
const RATE_TITLE = 'kernels a second';

// `choose` is called with the row whose point is clicked.
function addCurves(parent, allRows, gpu, choose) {
  const rows = allRows.filter((row) => row.kernels_per_second > 0);
  if (!rows.length) return;
  const axis = chooseAxis(rows);
  const groups = groupRows(rows, axis);
  const mappings = distinct(rows.map((row) => row.mapping));
  const rates = rows.map((row) => row.kernels_per_second).sort((a, b) => a - b);
  const range = [rates[0], rates[rates.length - 1]];
  add(parent, 'h3', '', axis ? 'Scaling' : 'Launch rate');
  const isSplit = Boolean(axis) && mappings.length > MOST_LINES;
  const hasSelector = groups.length > (isSplit ? 1 : MOST_CHARTS);
  const selector = hasSelector ? addSelect(add(parent, 'div', 'toolbar'), 'Settings', groups.map((group) => group.title), draw) : null;
  const figure = add(parent, 'div', 'figure');
  if (isSplit) {
    add(figure, 'p', 'hint', `Kernels a second${gpu ? ` on ${gpu}` : ''}, on a log scale, against ${axis}. ` +
        'Each chart has one mapping in colour, and the others in grey.');
  }
  const box = add(figure, 'div', isSplit ? 'curves split' : 'curves');
  let charts = [];

  function draw() {
    for (const chart of charts) chart.destroy();
    box.replaceChildren();
    const theme = currentTheme();
    Chart.defaults.color = theme.muted;
    Chart.defaults.borderColor = theme.rule;
    Chart.defaults.font.family = theme.sans;
    const chosen = selector ? [groups[selector.selectedIndex]] : groups;
    const shown = isSplit ? splitByMapping(chosen[0]) : chosen;
    // All are laid out before the first is drawn, since each chart takes its size from the grid.
    const plots = shown.map(() => add(box, 'div', 'plot'));
    charts = shown.map((group, index) => {
      const title = isSplit ? group.title : [gpu, group.title].filter(Boolean).join(' · ');
      const look = {theme, mappings, range, highlighted: group.highlighted, options: chartOptions(title, theme, choose)};
      if (!axis) plots[index].style.height = `${110 + 30 * group.rows.length}px`;
      const canvas = add(plots[index], 'canvas');
      canvas.setAttribute('role', 'img');
      canvas.setAttribute('aria-label', `Kernels a second for each mapping: ${title}`);
      return new Chart(canvas, axis ? lineChart(group.rows, axis, look) : barChart(group.rows, look));
    });
    const points = charts.flatMap((chart) => chart.getSortedVisibleDatasetMetas()).flatMap((meta) => meta.data);
    box.dataset.curvePoints = points.filter((point) => Number.isFinite(point.x) && Number.isFinite(point.y)).length;
  }

  onThemeChange(box, draw);
  draw();
}

// The same rows once for each mapping, the fastest first.
function splitByMapping({rows}) {
  const fastestFirst = [...rows].sort((a, b) => b.kernels_per_second - a.kernels_per_second);
  return distinct(fastestFirst.map((row) => row.mapping)).map((mapping) => {
    const peak = fastestFirst.find((row) => row.mapping === mapping).kernels_per_second;
    return {title: `${mapping}: up to ${formatRate(peak)}`, highlighted: mapping, rows};
  });
}

function chartOptions(title, theme, choose) {
  const label = ({raw: {row}}) => `${row.mapping}: ${formatRate(row.kernels_per_second)} ${RATE_TITLE} ${formatNoise(row.noise) ?? ''}`;
  return {
    animation: false,
    maintainAspectRatio: false,
    onClick: (event, [point], chart) => point && choose(chart.data.datasets[point.datasetIndex].data[point.index].row),
    plugins: {
      title: {display: Boolean(title), text: title, color: theme.text, font: {size: 14}},
      legend: {position: 'bottom', labels: {usePointStyle: true, boxHeight: 8, padding: 14, color: theme.text}},
      tooltip: {usePointStyle: true, callbacks: {label, afterLabel: ({raw: {row}}) => (row.limit ? `limit: ${row.limit}` : '')}},
    },
  };
}

function colourOfMapping(mapping, {theme, mappings, highlighted}) {
  return highlighted ? theme.accent : theme.series[mappings.indexOf(mapping) % theme.series.length];
}

function lineChart(allRows, axis, look) {
  const valueOf = (row) => settingsOf(row).get(axis);
  const rows = allRows.filter((row) => valueOf(row) !== undefined);
  const values = sortSettingValues(distinct(rows.map(valueOf)));
  const isNumeric = values.every((value) => /^-?\d+(\.\d+)?$/.test(value));
  const inBackground = {borderColor: `${look.theme.muted}55`, borderWidth: 1.2, pointRadius: 0, pointHoverRadius: 0, pointHitRadius: 0, order: 1};
  const datasets = look.mappings.map((mapping, index) => ({
    label: mapping,
    data: rows.filter((row) => row.mapping === mapping)
      .sort((a, b) => values.indexOf(valueOf(a)) - values.indexOf(valueOf(b)))
      .map((row) => ({x: isNumeric ? Number(valueOf(row)) : valueOf(row), y: row.kernels_per_second, row})),
    borderColor: colourOfMapping(mapping, look),
    backgroundColor: colourOfMapping(mapping, look),
    borderWidth: 2,
    pointStyle: MARKERS[look.highlighted ? 0 : index % MARKERS.length],
    pointBorderWidth: 2,
    pointRadius: 4,
    pointHoverRadius: 6,
    pointHitRadius: 5,
    clip: false,
    ...(look.highlighted && mapping !== look.highlighted && inBackground),
  })).filter((dataset) => dataset.data.length);
  const x = {...(isNumeric ? numericScale(values.map(Number)) : {type: 'category', labels: values}), title: {display: true, text: axis}};
  look.options.plugins.tooltip.callbacks.title = ([point]) => `${axis}=${valueOf(point.raw.row)}`;
  const y = rateScale(look.range);
  if (look.highlighted) x.title.display = y.title.display = look.options.plugins.legend.display = false;
  return {type: 'line', data: {datasets}, options: {...look.options, scales: {x, y}}};
}

// A tick at each value. Values that span a wide range, as doublings do, get a log scale.
function numericScale(values) {
  const [min, max] = [values[0], values[values.length - 1]];
  return {
    type: min > 0 && max >= 8 * min ? 'logarithmic' : 'linear',
    ...(min < max && {min, max}),
    afterBuildTicks: (scale) => (scale.ticks = values.map((value) => ({value}))),
    ticks: {callback: (value) => formatCount(value), maxRotation: 0},
  };
}

// The same log scale for every chart of a sweep, with ticks at 1, 2 and 5.
function rateScale([lowest, highest]) {
  const ticks = [roundStep(lowest / 2.6)];
  while (ticks[ticks.length - 1] < highest * 1.02) ticks.push(roundStep(ticks[ticks.length - 1] * 1.5));
  if (ticks.length > 2 && ticks[1] < lowest) ticks.shift();
  return {
    type: 'logarithmic',
    min: ticks[0],
    max: ticks[ticks.length - 1],
    afterBuildTicks: (scale) => (scale.ticks = ticks.map((value) => ({value}))),
    ticks: {callback: (value) => formatRate(value)},
    title: {display: true, text: `${RATE_TITLE} (log scale)`},
  };
}

// A bar is read by its length, so its scale is linear and starts at zero.
function barChart(rows, look) {
  const sorted = [...rows].sort((a, b) => b.kernels_per_second - a.kernels_per_second);
  const dataset = {
    data: sorted.map((row) => ({x: row.kernels_per_second, y: row.mapping, row})),
    backgroundColor: sorted.map((row) => colourOfMapping(row.mapping, look)),
    borderRadius: 3,
  };
  const scales = {
    x: {suggestedMax: look.range[1], ticks: {callback: (value) => formatRate(value)}, title: {display: true, text: RATE_TITLE}},
    y: {grid: {display: false}, ticks: {autoSkip: false, color: look.theme.text}},
  };
  look.options.plugins.legend.display = false;
  return {type: 'bar', data: {datasets: [dataset]}, options: {...look.options, indexAxis: 'y', scales}};
}
