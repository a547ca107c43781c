// A timeline's spans: finding those in a stretch of time, and how each is drawn and described.

// The spans of one track, in the order of their starts. A search takes time only for the spans that it finds.
class TrackSpans {
  // `endOf` gives a span's end, which for one that had not ended is the end of the picture.
  constructor(spans, endOf) {
    this.spans = spans.sort((one, other) => one.begin - other.begin || endOf(other) - endOf(one));
    this.endOf = endOf;
    let latest = -Infinity;
    this.latestEnds = Float64Array.from(this.spans, (span) => (latest = Math.max(latest, endOf(span))));
    this.longestDelay = spans.reduce((most, span) => Math.max(most, span.late ? span.begin - span.late.since : 0), 0);
  }

  // The range of indices of the spans that start in this stretch.
  startingIn(begin, end) {
    const count = this.spans.length;
    return [firstIndex(count, (index) => this.spans[index].begin >= begin), firstIndex(count, (index) => this.spans[index].begin > end)];
  }

  // Visits each span that runs or waits in this stretch.
  forEachIn(begin, end, visit) {
    const first = firstIndex(this.spans.length, (index) => this.latestEnds[index] >= begin);
    const [, last] = this.startingIn(begin, end + this.longestDelay);
    for (let index = first; index < last; ++index) {
      const span = this.spans[index];
      if (this.endOf(span) >= begin && (span.late?.since ?? span.begin) <= end) visit(span);
    }
  }
}

// The first index below `count` that passes the test, which all later ones pass too, or else `count`.
function firstIndex(count, passes) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// A name keeps its colour in every timeline of the page.
const coloursOfNames = new Map();

function colourOfSpan({kind, name}, theme) {
  if (kind === 'copy' || kind === 'callback' || kind === 'sync' || kind === 'launch') return theme[kind];
  if (kind === 'submission') return theme.launch;
  if (!coloursOfNames.has(name)) coloursOfNames.set(name, coloursOfNames.size);
  return theme.spans[coloursOfNames.get(name) % theme.spans.length];
}

const SPAN_TEXT = '#10151b';  // Bars are light in both themes.

function paintSpan(context, theme, span, {left, top, width: exactWidth, height, isHovered, shorten}) {
  const width = Math.max(span.open ? 3 : 1, exactWidth > 4 ? exactWidth - 1 : exactWidth);
  const colour = colourOfSpan(span, theme);
  const isQueued = span.kind === 'queued';
  context.fillStyle = isQueued ? theme.card : span.open ? theme.badFill : colour;
  context.globalAlpha = span.inferred ? 0.4 : 1;
  context.fillRect(left, top, width, height);
  context.globalAlpha = 1;
  const state = isQueued ? ' (queued)' : span.inferred ? ' (not timed)' : span.open && width > 200 ? ' (stuck)' : '';
  const name = width > 36 ? fitText(context, span.name, width - 10 - context.measureText(state).width, shorten) : '';
  const label = name && name + state;
  if (span.open && !isQueued) paintHatching(context, theme.bad, left + context.measureText(label).width + 10, left + width, top, height);
  if (span.open || isHovered || (span.inferred && width > 4)) {
    context.strokeStyle = isHovered ? theme.text : span.open ? theme.bad : colour;
    context.setLineDash(isQueued || span.inferred ? [3, 2] : []);
    context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
    context.setLineDash([]);
  }
  if (!label) return;
  context.fillStyle = span.open ? theme.bad : span.inferred ? theme.text : SPAN_TEXT;
  context.fillText(label, left + 5, top + height / 2 + 0.5);
}

function paintHatching(context, colour, left, right, top, height) {
  context.strokeStyle = colour;
  context.globalAlpha = 0.45;
  context.beginPath();
  for (let x = left; x + 8 < right; x += 7) {
    context.moveTo(x, top + height);
    context.lineTo(x + 8, top);
  }
  context.stroke();
  context.globalAlpha = 1;
}

function describeSpan({spans, tracks, unit}, span) {
  const lengthOf = (length) => (unit === 'step' ? plural(length, 'step') : formatSeconds(length * 1e-6));
  const start = unit === 'step' ? `step ${span.begin}` : `${formatCount(span.begin)} µs`;
  const length = lengthOf(span.end - span.begin);
  const when = span.kind === 'queued' ? `queued at ${start}, and had not started`
    : span.open ? `from ${start}, and had not ended`
    : span.inferred ? `not timed: it ran within the ${length} from ${start}`
    : `from ${start}, for ${length}`;
  const {late} = span;
  return [
    span.name,
    [tracks[span.track].name, placeOfSpan(span)].filter(Boolean).join(', '),
    when,
    span.from != null && `queued by ${tracks[spans[span.from].track].name}`,
    late && `${lengthOf(span.begin - late.since)} late${late.cause ? `, ${late.cause}` : ''}: ${late.reason}${late.inferred ? ' (inferred)' : ''}`,
  ];
}

function placeOfSpan(span) {
  return span.file ? formatPlace(span) : span.line ? `line ${span.line}` : '';
}
