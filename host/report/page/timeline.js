// What each thread and stream did when: a row for each track, and a bar for each span.

const PIXELS_PER_LAUNCH_LINE = 20;  // Any denser, and the lines would hide the spans.

function addTimeline(parent, timeline) {
  const {spans, tracks, unit} = timeline;
  if (!spans.length) return;
  add(parent, 'h3', '', 'Timeline');
  const toolbar = add(parent, 'div', 'toolbar');
  const box = add(parent, 'div', 'timeline');

  const first = spans.reduce((least, span) => Math.min(least, span.begin), Infinity);
  const last = spans.reduce((most, span) => Math.max(most, span.begin, span.end), first);
  const stuck = spans.filter((span) => span.open);
  // The margin gives a width to a span that got stuck at the last moment.
  const end = last + (stuck.length ? 0.04 * (last - first || 1) : 0);
  const endOf = (span) => (span.open ? end : span.end);
  const view = makeView(first, end, unit === 'step' ? 2 : 0.05);
  const colours = new Map(distinct(spans.map((span) => span.name)).map((name, index) => [name, index]));
  const byTrack = tracks.map(() => []);
  // Long spans go first, so that the short ones inside them stay in sight.
  for (const span of [...spans].sort((a, b) => endOf(b) - b.begin - (endOf(a) - a.begin))) byTrack[span.track].push(span);
  const xOf = (time, frame) => frame.left + ((time - view.begin) / view.length) * frame.width;
  const [rowHeight, height] = tracks.length > 20 ? [17, 14] : [26, 18];
  let hovered = null;

  function paint(context, frame) {
    const ticks = timelineTicks(view, unit, frame.width).map(([time, label]) => [xOf(time, frame), label]);
    context.fillStyle = frame.theme.rule;
    for (const [x] of ticks) context.fillRect(Math.round(x), 0, 1, frame.topOf(frame.end));
    const inView = [];
    for (let row = frame.first; row < frame.end; ++row) {
      const startsGroup = row > 0 && tracks[row].kind !== tracks[row - 1].kind;
      context.fillStyle = startsGroup ? frame.theme.muted : frame.theme.inset;
      context.fillRect(frame.left, frame.topOf(row), frame.width, 1);
      const top = frame.topOf(row) + (rowHeight - height) / 2;
      for (const span of byTrack[row]) {
        if (endOf(span) < view.begin || span.begin > view.begin + view.length) continue;
        const left = clamp(xOf(span.begin, frame), frame.left, frame.left + frame.width);
        const width = Math.min(xOf(endOf(span), frame), frame.left + frame.width) - left;
        const colour = frame.theme.spans[colours.get(span.name) % frame.theme.spans.length];
        paintSpan(context, frame.theme, span, {left, top, width, height, colour, isHovered: span === hovered});
        inView.push(span);
      }
    }
    paintLaunches(context, frame, inView.filter((span) => span.from != null));
    box.dataset.timelineSpans = inView.length;
    return ticks;
  }

  function paintLaunches(context, frame, launched) {
    const pointOf = (span) => [xOf(span.begin, frame), frame.topOf(span.track) + rowHeight / 2];
    context.strokeStyle = context.fillStyle = frame.theme.text;
    for (const span of launched) {
      const isHovered = span === hovered || spans[span.from] === hovered;
      if (!isHovered && launched.length * PIXELS_PER_LAUNCH_LINE > frame.width) continue;
      context.globalAlpha = isHovered ? 1 : 0.28;
      const [x, y] = pointOf(span);
      context.beginPath();
      context.moveTo(...pointOf(spans[span.from]));
      context.lineTo(x, y);
      context.stroke();
      context.fillRect(x - 1.5, y - 1.5, 3, 3);
    }
  }

  function describe({x, row}, frame) {
    let nearest = null;
    let least = 3;  // In pixels, so that a thin span can be pointed at.
    for (const span of row === null ? [] : byTrack[row]) {
      const distance = Math.max(0, xOf(span.begin, frame) - x, x - xOf(endOf(span), frame) - 1);
      if (distance <= least) [nearest, least] = [span, distance];
    }
    if (nearest !== hovered) {
      hovered = nearest;
      rows.repaint();
    }
    return nearest && describeSpan(timeline, nearest);
  }

  // Shows the latest span to get stuck, and the events that led up to it.
  function showHang() {
    const latest = stuck.reduce((most, span) => Math.max(most, span.begin), first);
    const begins = spans.map((span) => span.begin).filter((begin) => begin <= latest).sort((a, b) => b - a);
    const begin = begins[Math.min(begins.length - 1, stuck.length + 30)];
    view.show(begin, 1.3 * (latest - begin));
  }

  const labels = tracks.map((track) => track.name);
  const rows = addRows(box, {title: 'Timeline of threads and streams', labels, rowHeight, paint, describe});
  view.onChange = rows.repaint;
  bindGestures(view, rows);
  addButton(toolbar, 'Zoom in', () => view.zoom(2));
  addButton(toolbar, 'Zoom out', () => view.zoom(0.5));
  addButton(toolbar, 'Show all', view.showAll);
  if (stuck.length) addButton(toolbar, 'Show where it stuck', showHang);
  add(toolbar, 'span', 'hint', 'Drag to pan. Double-click, or scroll with Ctrl, to zoom.');
  add(parent, 'p', 'hint', [
    unit === 'step' && 'The axis counts steps of the schedule, not time.',
    stuck.length && 'A hatched red span had not ended.',
    spans.some((span) => span.from != null) && 'A line joins a launch to its work, when few are in view.',
    timeline.is_partial && 'This is only part of the run.',
  ].filter(Boolean).join(' '));
  rows.repaint();
}

function paintSpan(context, theme, span, {left, top, width: exactWidth, height, colour, isHovered}) {
  const width = Math.max(span.open ? 3 : 1, exactWidth > 4 ? exactWidth - 1 : exactWidth);
  context.fillStyle = span.open ? theme.badFill : colour;
  context.fillRect(left, top, width, height);
  const label = width > 36 ? fitText(context, span.open && width > 200 ? `${span.name} (stuck)` : span.name, width - 10) : '';
  if (span.open) {
    context.strokeStyle = theme.bad;
    context.globalAlpha = 0.45;
    context.beginPath();
    for (let x = left + context.measureText(label).width + 10; x + 8 < left + width; x += 7) {
      context.moveTo(x, top + height);
      context.lineTo(x + 8, top);
    }
    context.stroke();
    context.globalAlpha = 1;
  }
  if (span.open || isHovered) {
    context.strokeStyle = isHovered ? theme.text : theme.bad;
    context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
  }
  if (!label) return;
  context.fillStyle = span.open ? theme.bad : '#10151b';  // Bars are light in both themes.
  context.fillText(label, left + 5, top + height / 2 + 0.5);
}

// Round times in view, as [time, label], with as many decimals as tell them apart.
function timelineTicks(view, unit, width) {
  const end = view.begin + view.length;
  const step = roundStep(Math.max((view.length * 85) / width, unit === 'step' ? 1 : 0));
  const [name, seconds] = timeUnit(Math.max(Math.abs(end), 1) * 1e-6);
  const size = seconds * 1e6;
  const decimals = clamp(Math.ceil(-Math.log10(step / size) - 1e-9), 0, 12);
  const ticks = [];
  for (let index = Math.ceil(view.begin / step); index * step <= end && ticks.length < 100; ++index) {
    const time = index * step;
    ticks.push([time, unit === 'step' ? `step ${time}` : `${(time / size).toFixed(decimals)} ${name}`]);
  }
  return ticks;
}

function describeSpan({spans, tracks, unit}, span) {
  const length = span.end - span.begin;
  const start = unit === 'step' ? `step ${span.begin}` : `${formatCount(span.begin)} µs`;
  const lasted = unit === 'step' ? plural(length, 'step') : formatSeconds(length * 1e-6);
  return [
    span.name,
    tracks[span.track].name + (span.line ? `, line ${span.line}` : ''),
    span.open ? `from ${start}, and had not ended` : `from ${start}, for ${lasted}`,
    span.from != null && `launched by ${tracks[spans[span.from].track].name}`,
  ];
}
