// Tables. A click on a heading sorts the rows by that column, a second reverses them, and a third restores their order.

// A column is [title, cell of an item, class, sort key of an item]. One that is empty for every item is left out.
// Without a key, a column sorts by its text, and by size where that is a quantity such as `5.9M` or `20 µs`.
// Returns the table's rows, in the order of the items.
function addTable(parent, columns, items) {
  const shown = columns.filter(([, cell]) => items.some((item) => (cell(item) ?? '') !== ''));
  const table = add(add(parent, 'div', 'table'), 'table');
  const head = add(add(table, 'thead'), 'tr');
  const body = add(table, 'tbody');
  const lines = items.map((item) => add(body, 'tr', '', ...shown.map(([, cell, className]) => element('td', className, cell(item)))));
  shown.forEach(([title, , className, keyOf], column) => {
    if (items.length < 2) return void add(head, 'th', className, title);
    const heading = add(head, 'th', className);
    const keyAt = (index) => (keyOf ? keyOf(items[index]) : sortKeyOfText(lines[index].cells[column].textContent));
    addButton(heading, title, () => {
      const direction = nextDirection(heading, className === 'number');
      for (const index of sortedIndices(items.map((_, index) => keyAt(index)), direction)) body.append(lines[index]);
    });
  });
  shareTabStop(() => [...head.querySelectorAll('button')], 'ArrowLeft', 'ArrowRight');
  return lines;
}

// Calls `choose` with the item whose row is clicked. Returns a function that marks an item's row as the chosen one.
function addChoosableTable(parent, columns, items, choose) {
  const lines = addTable(parent, columns, items);
  if (!lines.length) return () => {};
  const body = lines[0].parentNode;
  body.parentNode.className = 'choosable';
  lines.forEach((line, index) => {
    line.addEventListener('click', () => choose(items[index]));
    line.addEventListener('keydown', (event) => event.key === 'Enter' && choose(items[index]));
  });
  const stopAt = shareTabStop(() => [...body.rows], 'ArrowUp', 'ArrowDown');
  return (item) => {
    const line = lines[items.indexOf(item)];
    body.querySelector('[aria-current]')?.removeAttribute('aria-current');
    line.setAttribute('aria-current', 'true');
    stopAt(line);
  };
}

// Moves the heading on to its next order, and returns 1 for ascending, -1 for descending, or 0 for the items' own.
function nextDirection(heading, isLargestFirst) {
  const orders = isLargestFirst ? ['descending', 'ascending'] : ['ascending', 'descending'];
  const order = orders[orders.indexOf(heading.getAttribute('aria-sort')) + 1];
  for (const other of heading.parentNode.cells) other.removeAttribute('aria-sort');
  if (order) heading.setAttribute('aria-sort', order);
  return {ascending: 1, descending: -1}[order] ?? 0;
}

function sortKeyOfText(text) {
  return text === '' ? null : sizeOfQuantity(text) ?? text;
}

// Rows without a key come last in both directions.
function sortedIndices(keys, direction) {
  const words = new Intl.Collator('en', {numeric: true});
  const compare = (one, other) => {
    if (one == null || other == null) return (one == null) - (other == null);
    const areNumbers = typeof one === 'number' && typeof other === 'number';
    return direction * (areNumbers ? one - other : words.compare(one, other));
  };
  return [...keys.keys()].sort((one, other) => (direction ? compare(keys[one], keys[other]) : 0));
}
