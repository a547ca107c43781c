// Works out the shape of a sweep from the rows of `bench`: which settings vary, and which rows share a chart.

// The scenario counts as a setting, so that two scenarios never share a line.
function settingsOf(row) {
  const settings = new Map([['scenario', row.scenario], ...Object.entries(row.settings ?? {})]);
  settings.delete('mapping');
  return settings;
}

// Each setting's values, in the order met.
function settingValues(rows) {
  const values = new Map();
  for (const row of rows) {
    for (const [name, value] of settingsOf(row)) values.set(name, (values.get(name) ?? new Set()).add(value));
  }
  return new Map([...values].map(([name, set]) => [name, [...set]]));
}

function varyingSettings(rows) {
  return [...settingValues(rows)].filter(([, values]) => values.length > 1).map(([name]) => name);
}

// The setting to plot against: threads, or else the one with most values. Undefined if nothing varies.
function chooseAxis(rows) {
  const values = settingValues(rows);
  const names = varyingSettings(rows).filter((name) => name !== 'scenario');
  return names.includes('threads') ? 'threads' : names.sort((a, b) => values.get(b).length - values.get(a).length)[0];
}

// A group for each combination of the varying settings other than `axis`, as {title, rows}. A row that lacks a
// setting, as when only a pool has a size, joins every group that it agrees with.
function groupRows(rows, axis) {
  const names = varyingSettings(rows).filter((name) => name !== axis);
  const combinations = new Map();
  for (const row of rows) {
    const settings = settingsOf(row);
    const entries = names.filter((name) => settings.has(name)).map((name) => [name, settings.get(name)]);
    const key = JSON.stringify(entries);
    if (!combinations.has(key)) combinations.set(key, {settings: new Map(entries), rows: []});
    combinations.get(key).rows.push(row);
  }
  const all = [...combinations.values()];
  const isWithin = (part, whole) =>
    part.settings.size < whole.settings.size && [...part.settings].every(([name, value]) => whole.settings.get(name) === value);
  return all.filter((group) => !all.some((other) => isWithin(group, other))).map((group) => ({
    title: formatSettings([...group.settings]),
    rows: all.filter((other) => other === group || isWithin(other, group)).flatMap((other) => other.rows),
  }));
}

// Puts values such as 2, 5us and 64KiB in order of size. Words keep the order that they came in.
function sortSettingValues(values) {
  const hasWords = values.some((value) => sizeOfQuantity(value) === null);
  return hasWords ? values : [...values].sort((a, b) => sizeOfQuantity(a) - sizeOfQuantity(b));
}
