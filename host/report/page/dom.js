// Builds elements. Every string in the report is a user's, so strings only ever become text nodes.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null));
  return node;
}

function add(parent, tag, className, ...children) {
  return parent.appendChild(element(tag, className, ...children));
}

function addSvg(parent, tag, attributes, text) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text != null) node.textContent = text;
  return parent.appendChild(node);
}

function addButton(parent, label, action) {
  add(parent, 'button', '', label).addEventListener('click', action);
}

function addDetails(parent, summary) {
  return add(parent, 'details', '', element('summary', '', summary));
}

// A figure is [label, value]. Those without a value are left out.
function addFigures(parent, figures) {
  const known = figures.filter(([, value]) => value != null);
  if (!known.length) return;
  const list = add(parent, 'dl', 'figures');
  for (const [label, value] of known) add(list, 'div', '', element('dt', '', label), element('dd', '', value));
}

function badge(text, tone = '') {
  return element('span', `badge ${tone}`, text);
}

function verdictBadge(verdict) {
  return badge(verdict, verdict === 'completes' ? 'good' : verdict === 'inconclusive' ? 'warn' : 'bad');
}

// Of these nodes, Tab reaches only the one that was last in focus. The two keys move among them.
function shareTabStop(nodesInOrder, previousKey, nextKey) {
  const stopAt = (stop) => nodesInOrder().forEach((node) => (node.tabIndex = node === stop ? 0 : -1));
  for (const node of nodesInOrder()) {
    node.addEventListener('focus', () => stopAt(node));
    node.addEventListener('keydown', (event) => {
      if (event.key !== previousKey && event.key !== nextKey) return;
      event.preventDefault();
      const nodes = nodesInOrder();
      nodes[nodes.indexOf(node) + (event.key === nextKey ? 1 : -1)]?.focus();
    });
  }
  stopAt(nodesInOrder()[0]);
  return stopAt;
}

function addSelect(parent, label, options, onChange) {
  const select = add(add(parent, 'label', 'hint', `${label} `), 'select', '');
  for (const option of options) add(select, 'option', '', option);
  select.addEventListener('change', onChange);
  return select;
}

// A tooltip describes what is under the pointer, so it goes when anything may have moved.
for (const type of ['scroll', 'keydown', 'resize']) addEventListener(type, () => showTooltip(null, null), {capture: true});

// Shows the lines beside the pointer, or hides the tooltip if there are none.
function showTooltip(event, lines) {
  const tooltip = document.querySelector('.tooltip') ?? add(document.body, 'div', 'tooltip');
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.textContent = lines.filter(Boolean).join('\n');
  const {width, height} = tooltip.getBoundingClientRect();
  const below = event.clientY + 16;
  tooltip.style.left = `${clamp(event.clientX + 12, 4, document.documentElement.clientWidth - width - 4)}px`;
  tooltip.style.top = `${below + height < innerHeight ? below : event.clientY - height - 10}px`;
}

// The colours in force, for canvases, which a style sheet does not reach.
function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  const value = (name) => style.getPropertyValue(`--${name}`).trim();
  const theme = {series: value('series').split(/\s+/), spans: value('spans').split(/\s+/), badFill: value('bad-fill')};
  for (const name of ['sans', 'card', 'inset', 'rule', 'text', 'muted', 'accent', 'bad', 'warn', 'copy', 'callback', 'launch', 'sync']) theme[name] = value(name);
  return theme;
}

// Calls `repaint` whenever the theme changes, for as long as `node` is in the page.
function onThemeChange(node, repaint) {
  const query = matchMedia('(prefers-color-scheme: dark)');
  const listener = () => (node.isConnected ? repaint() : query.removeEventListener('change', listener));
  query.addEventListener('change', listener);
}
