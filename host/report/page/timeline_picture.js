// The picture of one timeline: a row for each track, and a bar for each span.

const PIXELS_PER_LAUNCH_LINE = 20;  // Any denser, and the lines would hide the spans.
const DELAY_HEIGHT = 3;

// The timeline's spans by track, and the times that they cover.
function indexTimeline(timeline) {
  const {spans, tracks} = timeline;
  const first = spans.reduce((least, span) => Math.min(least, span.begin), Infinity);
  const last = spans.reduce((most, span) => Math.max(most, span.begin, span.end), first);
  const stuck = spans.filter((span) => span.open);
  // The margin gives a width to a span that got stuck at the last moment.
  const end = last + (stuck.length ? 0.04 * (last - first || 1) : 0);
  const endOf = (span) => (span.open ? end : span.end);
  const byTrack = tracks.map(() => []);
  for (const span of spans) byTrack[span.track].push(span);
  return {timeline, first, end, stuck, endOf, byTrack: byTrack.map((own) => new TrackSpans(own, endOf))};
}

// `look` has the `alignWith` and `tallest` of addRows.
function addTimelinePicture(parent, {timeline, end, endOf, byTrack}, view, look) {
  const {spans, tracks, unit} = timeline;
  const box = add(parent, 'div', 'timeline');
  const [rowHeight, height] = tracks.length > 20 ? [19, 13] : [28, 18];
  const shorten = makeShortener(spans.map((span) => span.name));
  const xOf = (time, frame) => frame.left + ((time - view.begin) / view.length) * frame.width;
  // Where each queued span's mark was last drawn.
  const marks = new Map();
  let hovered = null;

  function paintRow(context, frame, row, launched) {
    const top = frame.topOf(row) + (rowHeight - height - DELAY_HEIGHT) / 2 + 1;
    const xIn = (time) => clamp(xOf(time, frame), frame.left, frame.left + frame.width);
    const queued = [];
    let [count, barsReach, delaysReach] = [0, -1, -1];
    const paintBar = (span) => {
      const [left, right] = [xIn(span.begin), xIn(endOf(span))];
      // Of the many spans that can fall on one pixel, one is enough.
      const isThin = right - left < 1;
      if (isThin && left < barsReach && span !== hovered && !span.open) return;
      if (isThin) barsReach = Math.floor(left) + 1;
      paintSpan(context, frame.theme, span, {left, top, width: right - left, height, isHovered: span === hovered, shorten});
    };
    // A copy that was not timed spans more than its own time, so it goes beneath the rest.
    byTrack[row].forEachIn(view.begin, view.begin + view.length, (span) => span.inferred && paintBar(span));
    barsReach = -1;
    byTrack[row].forEachIn(view.begin, view.begin + view.length, (span) => {
      ++count;
      if (span.late && (xIn(span.begin) >= delaysReach || span === hovered)) {
        context.fillStyle = span === hovered ? frame.theme.text : frame.theme.warn;
        const left = xIn(span.late.since);
        context.fillRect(left, top + height + 1, Math.max(1, xIn(span.begin) - left - 1), DELAY_HEIGHT - 1);
        delaysReach = Math.floor(xIn(span.begin)) + 1;
      }
      if (span.begin > view.begin + view.length) return;
      if (span.kind === 'queued') queued.push(span);
      else if (!span.inferred) paintBar(span);
      if (span.from != null && launched.length * PIXELS_PER_LAUNCH_LINE <= frame.width) launched.push(span);
    });
    queued.forEach((span, index) => paintQueued(context, frame, span, {top, index, count: queued.length, xIn}));
    return count;
  }

  // A dotted line leads from the call to a mark at the end of the row, so that queued work hides no running work.
  function paintQueued(context, frame, span, {top, index, count, xIn}) {
    const [left, right] = [xIn(span.begin), xIn(end)];
    context.strokeStyle = frame.theme.bad;
    context.setLineDash([2, 2]);
    context.beginPath();
    context.moveTo(left, top + height + 2);
    context.lineTo(right, top + height + 2);
    context.stroke();
    context.setLineDash([]);
    const width = Math.min(context.measureText(`${span.name} (queued)`).width + 14, frame.width / 3 / count);
    const mark = {left: right - width * (index + 1), width};
    marks.set(span, mark);
    paintSpan(context, frame.theme, span, {...mark, top, height, isHovered: span === hovered, shorten});
  }

  function paint(context, frame) {
    const ticks = timelineTicks(view, unit, frame.width).map(([time, label]) => [xOf(time, frame), label]);
    context.fillStyle = frame.theme.rule;
    for (const [x] of ticks) context.fillRect(Math.round(x), 0, 1, frame.topOf(frame.end));
    const launched = [];
    marks.clear();
    let count = 0;
    for (let row = frame.first; row < frame.end; ++row) {
      const startsGroup = row > 0 && tracks[row].kind !== tracks[row - 1].kind;
      context.fillStyle = startsGroup ? frame.theme.muted : frame.theme.inset;
      context.fillRect(frame.left, frame.topOf(row), frame.width, 1);
      count += paintRow(context, frame, row, launched);
    }
    paintLaunches(context, frame, launched);
    paintUnrecorded(context, frame);
    box.dataset.timelineSpans = count;
    box.dataset.view = `${view.begin} ${view.length}`;
    return ticks;
  }

  // Beside a longer timeline, this one must not look idle after its end.
  function paintUnrecorded(context, frame) {
    const left = Math.max(frame.left, xOf(end, frame) + 1);
    const width = frame.left + frame.width - left;
    if (width < 2) return;
    context.fillStyle = frame.theme.inset;
    context.fillRect(left, 0, width + 8, frame.topOf(frame.end));
    context.fillStyle = frame.theme.muted;
    if (width > 150) context.fillText('The record ends here', left + 8, AXIS_HEIGHT + rowHeight / 2);
  }

  function paintLaunches(context, frame, launched) {
    const pointOf = (span) => [xOf(span.begin, frame), frame.topOf(span.track) + rowHeight / 2];
    const areFew = launched.length * PIXELS_PER_LAUNCH_LINE <= frame.width;
    context.strokeStyle = context.fillStyle = frame.theme.text;
    for (const span of areFew ? launched : hovered?.from != null ? [hovered] : []) {
      context.globalAlpha = span === hovered || spans[span.from] === hovered ? 1 : 0.28;
      const [x, y] = pointOf(span);
      context.beginPath();
      context.moveTo(...pointOf(spans[span.from]));
      context.lineTo(x, y);
      context.stroke();
      context.fillRect(x - 1.5, y - 1.5, 3, 3);
    }
    context.globalAlpha = 1;
  }

  // A bar that was timed wins over the wait of a late span, and a bar that starts later over the one beneath it.
  function spanAt(x, row, frame) {
    const reach = 3;  // In pixels, so that a thin span can be pointed at.
    const timeAt = (pixel) => view.begin + ((pixel - frame.left) / frame.width) * view.length;
    for (const [span, {left, width}] of marks) if (span.track === row && x >= left && x <= left + width) return span;
    let [nearest, least, waiting] = [null, reach, null];
    byTrack[row].forEachIn(timeAt(x - reach - 1), timeAt(x + reach), (span) => {
      const distance = Math.max(0, xOf(span.begin, frame) - x, x - xOf(endOf(span), frame) - 1);
      if (distance <= least && span.kind !== 'queued') [nearest, least] = [span, distance];
      else if (span.late || span.kind === 'queued') waiting ??= span;
    });
    return nearest?.inferred && waiting?.late ? waiting : nearest ?? waiting;
  }

  function describe({x, row}, frame) {
    const span = row === null ? null : spanAt(x, row, frame);
    if (span !== hovered) {
      hovered = span;
      rows.repaint();
    }
    return span && describeSpan(timeline, span);
  }

  const rows = addRows(box, {title: 'Timeline of threads and streams', labels: tracks.map((track) => track.name), rowHeight, paint, describe, ...look});
  view.listeners.push(rows.repaint);
  bindGestures(view, rows);
  rows.repaint();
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
