// Which SMs each stream's kernels ran on: a row for each stream, and a cell for each SM.

const SM_ROW_HEIGHT = 18;

function addSmMap(parent, {sm_count: smCount, sms: streams}) {
  if (!streams?.length) return;
  const used = streams.map(({sms}) => new Set(sms));
  const all = distinct(streams.flatMap(({sms}) => sms));
  const count = Math.max(smCount, 1, ...all.map((sm) => sm + 1));
  add(parent, 'h3', '', 'SM map');
  add(parent, 'p', 'hint', `A filled cell is an SM that the stream ran on. Together they used ${all.length} of ${count}.`);
  const box = add(parent, 'div');

  function paint(context, frame) {
    const cell = frame.width / count;
    const edge = (sm) => Math.round(frame.left + sm * cell);
    const gap = cell >= 4 ? 1 : 0;
    let filled = 0;
    for (let row = frame.first; row < frame.end; ++row) {
      for (let sm = 0; sm < count; ++sm) {
        const isUsed = used[row].has(sm);
        const width = Math.max(isUsed ? 1 : 0, edge(sm + 1) - edge(sm) - gap);
        context.fillStyle = isUsed ? frame.theme.accent : frame.theme.rule;
        context.globalAlpha = isUsed ? 1 : 0.55;
        context.fillRect(edge(sm), frame.topOf(row) + 2, width, SM_ROW_HEIGHT - 3);
        filled += isUsed;
      }
    }
    box.dataset.smCells = filled;
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(48 / cell)));
    return Array.from({length: Math.ceil(count / step)}, (_, tick) => [edge(tick * step), tick ? tick * step : 'SM 0']);
  }

  function describe({x, row}, frame) {
    const sm = Math.floor(((x - frame.left) / frame.width) * count);
    if (row === null || sm >= count) return null;
    return [streams[row].stream, `SM ${sm}: ${used[row].has(sm) ? 'used' : 'not used'}`, `${plural(used[row].size, 'SM')} in all`];
  }

  const labels = streams.map(({stream}) => stream);
  addRows(box, {title: 'The SMs that each stream used', labels, rowHeight: SM_ROW_HEIGHT, paint, describe}).repaint();
}
