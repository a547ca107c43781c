// What each thread and stream did when, for one run or for two on one time scale.

const MOST_LATE_LINES = 200;

function addTimeline(parent, timeline) {
  addComparedTimelines(parent, [{timeline}], 0);
}

// A run is {title, timeline}. Shows the run at index `shown`, and lets the reader put any other under it. At first that
// is the one at index `other`, or none for -1. `onCompare` is called with the index that the reader chooses.
function addComparedTimelines(parent, runs, shown, other = -1, onCompare = () => {}) {
  const isDrawn = (run) => run?.timeline?.spans.length > 0;
  if (!isDrawn(runs[shown])) return;
  add(parent, 'h3', '', 'Timeline');
  const toolbar = add(parent, 'div', 'toolbar');
  const buttons = add(toolbar, 'span', 'toolbar');
  const body = add(parent, 'div');
  const others = runs.filter((run, index) => index !== shown && isDrawn(run));
  const draw = (second) => {
    buttons.replaceChildren();
    body.replaceChildren();
    addPictures(buttons, body, second ? [runs[shown], second] : [runs[shown]]);
  };
  if (others.length) {
    const select = addSelect(toolbar, 'Compare with', ['nothing', ...others.map((run) => run.title)], () => {
      draw(others[select.selectedIndex - 1]);
      onCompare(runs.indexOf(others[select.selectedIndex - 1]));
    });
    select.selectedIndex = others.indexOf(runs[other]) + 1;
  }
  add(toolbar, 'span', 'hint last', 'Drag to pan. Double-click, or scroll with Ctrl, to zoom.');
  draw(others.includes(runs[other]) ? runs[other] : null);
}

function addPictures(toolbar, parent, runs) {
  const indexed = runs.map((run) => indexTimeline(run.timeline));
  const {unit} = runs[0].timeline;
  const view = makeView(Math.min(...indexed.map(({first}) => first)), Math.max(...indexed.map(({end}) => end)), unit === 'step' ? 2 : 0.05,
                        (begin, end) => middleOfWork(indexed.flatMap(({byTrack}) => byTrack), begin, end));
  addButton(toolbar, 'Zoom in', view.zoomToWork);
  addButton(toolbar, 'Zoom out', () => view.zoom(0.5));
  addButton(toolbar, 'Show all', view.showAll);
  if (indexed[0].stuck.length) addButton(toolbar, 'Show where it stuck', () => showHang(view, indexed[0]));

  const look = {alignWith: runs.flatMap((run) => run.timeline.tracks.map((track) => track.name)), tallest: runs.length > 1 ? 380 : TALLEST_ROWS};
  runs.forEach((run, index) => {
    if (runs.length > 1) add(parent, 'p', '', element('strong', '', run.title));
    addTimelinePicture(parent, indexed[index], view, look);
  });
  addLegend(parent, runs.map((run) => run.timeline));
  for (const run of runs) addLateWork(parent, run.timeline, runs.length > 1 ? ` in ${run.title}` : '', view);
}

// The time by which half of the spans that start in this stretch have started. With none, the middle of the stretch.
function middleOfWork(tracks, begin, end) {
  const startsUntil = (time) => tracks.map((track) => track.startingIn(begin, time)).reduce((sum, [first, last]) => sum + last - first, 0);
  const all = startsUntil(end);
  const steps = 4096;
  const timeAt = (step) => begin + ((end - begin) * step) / steps;
  return all ? timeAt(firstIndex(steps, (step) => 2 * startsUntil(timeAt(step)) >= all)) : (begin + end) / 2;
}

// Shows the latest span to get stuck, and the events that led up to it.
function showHang(view, {timeline: {spans}, stuck, first}) {
  const latest = stuck.reduce((most, span) => Math.max(most, span.begin), first);
  const begins = spans.map((span) => span.begin).filter((begin) => begin <= latest).sort((a, b) => b - a);
  const begin = begins[Math.min(begins.length - 1, stuck.length + 30)];
  view.show(begin, 1.3 * (latest - begin));
}

function addLegend(parent, timelines) {
  const has = (test) => timelines.some(({spans}) => spans.some(test));
  const legend = add(parent, 'p', 'hint legend');
  for (const [className, meaning, test] of [
    ['launch', 'a call that queues work', (span) => span.kind === 'launch' || span.kind === 'submission'],
    ['sync', 'a sync', (span) => span.kind === 'sync'],
    ['copy', 'a copy', (span) => span.kind === 'copy' && !span.inferred],
    ['copy inferred', 'a copy, which ran somewhere in this time', (span) => span.kind === 'copy' && span.inferred],
    ['callback', 'a callback', (span) => span.kind === 'callback'],
    ['late', 'the wait of work that started late; point at it for the reason', (span) => span.late],
    ['stuck', 'had not ended', (span) => span.open && span.kind !== 'queued'],
    ['queued', 'was queued, and had not started', (span) => span.kind === 'queued'],
  ]) {
    if (has(test)) add(legend, 'span', '', element('i', className), meaning);
  }
  add(parent, 'p', 'hint', [
    timelines[0].unit === 'step' && 'The axis counts steps of the schedule, not time.',
    has((span) => span.from != null) && 'A line joins a call to its work, when few are in view.',
    timelines.some((timeline) => timeline.is_partial) && 'This is only part of the run.',
  ].filter(Boolean).join(' '));
}

// Adds up the delays of each piece of work by cause. Choosing a row shows the longest of its delays in the picture.
function addLateWork(parent, {spans}, suffix, view) {
  const groups = new Map();
  for (const span of spans) {
    if (!span.late) continue;
    const delay = span.begin - span.late.since;
    const key = [span.name, span.file, span.line, span.late.cause].join('\n');
    const group = groups.get(key) ?? groups.set(key, {count: 0, total: 0, longest: -1}).get(key);
    ++group.count;
    group.total += delay;
    if (delay > group.longest) Object.assign(group, {longest: delay, span});
  }
  if (!groups.size) return;
  const details = addDetails(parent, `What started late${suffix}, and why`);
  details.dataset.lateLines = groups.size;
  add(details, 'p', 'hint', 'Choose a row to see its longest delay in the timeline. The reason is for that delay.');
  const mark = addChoosableTable(details, [
    ['Work', ({span}) => span.name],
    ['At', ({span}) => placeOfSpan(span), 'word'],
    ['Times', ({count}) => formatCount(count), 'number'],
    ['Late in all', ({total}) => formatSeconds(total * 1e-6), 'number'],
    ['Longest', ({longest}) => formatSeconds(longest * 1e-6), 'number'],
    ['Cause', ({span}) => span.late.cause, 'word'],
    ['Reason', ({span: {late}}) => element('span', '', late.reason, ' ', late.inferred ? badge('inferred', 'warn') : null), 'sentence'],
  ], [...groups.values()].sort((one, other) => other.total - one.total).slice(0, MOST_LATE_LINES), (group) => {
    mark(group);
    view.show(group.span.late.since - group.longest / 2, 2 * group.longest);
  });
}
