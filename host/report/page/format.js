// Numbers and text. A figure that is missing stays null, so that tables can leave it out.

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

function distinct(values) {
  return [...new Set(values)];
}

function formatNumber(value, digits = 3) {
  return value?.toLocaleString('en-US', {maximumSignificantDigits: digits}) ?? null;
}

function formatCount(value) {
  return value?.toLocaleString('en-US') ?? null;
}

function formatRate(value) {
  return value?.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: 3}) ?? null;
}

function formatNoise(share) {
  return share == null ? null : `±${(100 * share).toFixed(1)}%`;
}

// The unit that suits a time, as [name, seconds in one].
function timeUnit(seconds) {
  return [['s', 1], ['ms', 1e-3], ['µs', 1e-6]].find(([, size]) => Math.abs(seconds) >= size) ?? ['ns', 1e-9];
}

function formatSeconds(seconds) {
  if (seconds == null) return null;
  const [name, size] = timeUnit(seconds);
  return `${formatNumber(seconds / size)} ${name}`;
}

function formatPlace({file, line}) {
  return line ? `${file}:${line}` : file;
}

function formatSettings(entries) {
  return entries.map(([name, value]) => `${name}=${value}`).join(', ');
}

function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

function formatRatio(ratio) {
  return ratio == null ? null : `${ratio.toFixed(2)}×`;
}

const UNIT_SIZES = new Map(Object.entries({
  '': 1, '%': 0.01, '×': 1, K: 1e3, M: 1e6, B: 1e9, ns: 1e-9, us: 1e-6, 'µs': 1e-6, ms: 1e-3, s: 1,
  KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30,
}));

// The size of a quantity such as 2, 5us, 64KiB, 5.9M or ±3%. Null for any other text.
function sizeOfQuantity(text) {
  const match = /^±?([-+]?\d[\d,]*(?:\.\d+)?)\s*(\D*)$/.exec(text);
  return match && UNIT_SIZES.has(match[2]) ? match[1].replaceAll(',', '') * UNIT_SIZES.get(match[2]) : null;
}

// Returns `shorten(name, length)`, which cuts one of these names to a number of letters. It keeps the place where the
// name first differs from the one most like it, since long names often differ only somewhere in the middle.
function makeShortener(names) {
  const sorted = distinct(names).sort().map((name) => [...name]);
  const sharedStart = (one, other = []) => {
    const place = one.findIndex((letter, index) => letter !== other[index]);
    return place < 0 ? one.length : place;
  };
  const differsAt = new Map(sorted.map((letters, index) =>
    [letters.join(''), Math.max(sharedStart(letters, sorted[index - 1]), sharedStart(letters, sorted[index + 1]))]));
  return (name, length) => {
    const letters = [...name];
    if (letters.length <= length) return name;
    const part = (from, to) => letters.slice(from, to).join('');
    const half = Math.floor((length - 1) / 2);
    const place = differsAt.get(name) ?? 0;
    if (place < half - 1 || place >= letters.length - half) return `${part(0, half)}…${part(letters.length - half)}`;
    if (place < length - 1 || length < 12) return `${part(0, length - 1)}…`;
    const head = Math.floor(length / 4);
    const from = place - head;
    return `${part(0, head)}…${part(from, from + length - head - 2)}${from + length - head - 2 < letters.length ? '…' : ''}`;
  };
}

// The least of 1, 2, 5, 10, 20... times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}
