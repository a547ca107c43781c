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

// The least of 1, 2, 5, 10, 20... times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}
