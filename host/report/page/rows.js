// A canvas of labelled rows under an axis, for the timeline and the SM map. It is only as tall as its window and
// repaints on scrolling, since browsers cap the size of a canvas.

const AXIS_HEIGHT = 24;
const TALLEST_ROWS = 600;

// `paint(context, frame)` draws the rows from `frame.first` up to `frame.end`, right of the labels, and returns the
// axis's ticks as [x, label]. `describe({x, row}, frame)` gives a tooltip's lines, or null; `row` is null off the rows.
// Pictures that are given the same `alignWith`, which is more labels, leave the same room for theirs.
function addRows(parent, {title, labels, alignWith = labels, rowHeight, tallest = TALLEST_ROWS, paint, describe}) {
  const wholeHeight = AXIS_HEIGHT + labels.length * rowHeight + 2;
  const height = Math.min(wholeHeight, tallest);
  const scroller = add(parent, 'div', 'rows');
  const canvas = add(scroller, 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', title);
  canvas.style.height = `${height}px`;
  scroller.style.height = `${height + 2}px`;
  add(scroller, 'div').style.height = `${wholeHeight - height}px`;
  if (wholeHeight > height) add(parent, 'p', 'hint', `Scroll in the picture to see all ${labels.length} rows.`);
  const context = canvas.getContext('2d');
  const frame = {topOf: (row) => AXIS_HEIGHT + row * rowHeight - scroller.scrollTop};
  const shorten = makeShortener(labels);
  let widestLabel;

  function clipped(x, y, draw) {
    context.save();
    context.beginPath();
    context.rect(x, y, canvas.clientWidth, height);
    context.clip();
    const drawn = draw();
    context.restore();
    return drawn;
  }

  function paintLabels() {
    for (let row = frame.first; row < frame.end; ++row) {
      context.fillStyle = frame.theme.text;
      context.fillText(fitText(context, labels[row], frame.left - 14, shorten), 8, frame.topOf(row) + rowHeight / 2);
    }
  }

  function paintAxis(ticks) {
    context.fillStyle = frame.theme.inset;
    context.fillRect(0, 0, canvas.clientWidth, AXIS_HEIGHT - 1);
    context.fillStyle = frame.theme.muted;
    for (const [x, label] of ticks) {
      context.fillRect(Math.round(x), AXIS_HEIGHT - 7, 1, 6);
      if (x + 3 + context.measureText(label).width < canvas.clientWidth) context.fillText(label, x + 3, 11);
    }
  }

  function repaint() {
    const width = canvas.clientWidth;
    if (!width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    frame.theme = currentTheme();
    context.font = `12px ${frame.theme.sans}`;
    context.textBaseline = 'middle';
    widestLabel = widestLabel ?? alignWith.reduce((most, label) => Math.max(most, context.measureText(label).width), 0);
    frame.left = Math.round(Math.min(widestLabel + 18, width * 0.33, 300));
    frame.width = width - frame.left - 8;
    frame.first = Math.max(0, Math.floor(scroller.scrollTop / rowHeight));
    frame.end = Math.min(labels.length, frame.first + Math.ceil(height / rowHeight));
    paintLabels();
    paintAxis(clipped(frame.left, AXIS_HEIGHT, () => paint(context, frame)));
  }

  function hover(event) {
    const row = Math.floor((event.offsetY - frame.topOf(0)) / rowHeight);
    const isOnRow = event.type !== 'pointerleave' && event.offsetY >= AXIS_HEIGHT && row < labels.length;
    const isOnLabel = isOnRow && event.offsetX < frame.left;
    const lines = describe({x: event.offsetX, row: isOnRow && !isOnLabel ? row : null}, frame);
    showTooltip(event, isOnLabel ? [labels[row]] : lines);
  }

  for (const type of ['pointermove', 'pointerleave', 'click']) canvas.addEventListener(type, hover);
  scroller.addEventListener('scroll', repaint);
  new ResizeObserver(repaint).observe(canvas);
  onThemeChange(canvas, repaint);
  return {canvas, frame, repaint};
}

// Shortens text to `width` pixels, with a function from makeShortener.
function fitText(context, text, width, shorten) {
  const whole = context.measureText(text).width;
  if (whole <= width) return text;
  for (let length = Math.floor((text.length * width) / whole); length > 4; --length) {
    const shorter = shorten(text, length);
    if (context.measureText(shorter).width <= width) return shorter;
  }
  return '';
}
