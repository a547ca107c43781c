// The wait cycle, as a directed graph beside a numbered list of its edges. Nodes go clockwise round two columns,
// which fits a phone however long the cycle is.

const CYCLE = {width: 400, nodeWidth: 160, nodeHeight: 46, rowPitch: 100, lineLength: 20};

function addCycle(parent, cycle) {
  if (!cycle?.length) return;
  const {nodes, edges, isClosed} = cycleGraph(cycle);
  add(parent, 'h3', '', isClosed ? 'Wait cycle' : 'Chain of waits');
  const box = add(parent, 'div', 'cycle');
  const figure = add(box, 'div');
  const height = placeNodes(nodes);
  const svg = addSvg(figure, 'svg', {viewBox: `0 0 ${CYCLE.width} ${height}`, role: 'img', 'aria-label': 'What waits for what'});
  const shorten = makeShortener(nodes.map((node) => node.name));
  for (const node of nodes) drawNode(svg, node, shorten);
  edges.forEach((edge, index) => drawEdge(svg, edge, index + 1, isClosed && nodes.length === 2));
  const dashes = cycle.every((edge) => edge.observed) ? '' : ' A dashed one is inferred, not observed.';
  add(figure, 'p', 'hint', `An arrow means “waits for”.${dashes}`);

  const list = add(box, 'ol');
  for (const edge of cycle) {
    const place = element('div', 'muted', element('code', '', formatPlace(edge)), ' ', edge.observed ? null : badge('inferred', 'warn'));
    add(list, 'li', '', element('strong', '', edge.waiter), ` ${edge.why}`, place);
  }
  box.dataset.cycleEdges = svg.querySelectorAll('.edge').length;
}

// Two waiters may have one name, so a node is a place in the chain and not a name.
function cycleGraph(cycle) {
  const isClosed = cycle[cycle.length - 1].waits_for === cycle[0].waiter;
  const nodes = [];
  const newNode = (name) => nodes[nodes.push({name}) - 1];
  const edges = cycle.map((edge, index) => {
    const previous = nodes[nodes.length - 1];
    const from = previous?.name === edge.waiter ? previous : newNode(edge.waiter);
    const to = isClosed && index === cycle.length - 1 ? nodes[0] : newNode(edge.waits_for);
    return {from, to, observed: edge.observed, why: `${edge.waiter} ${edge.why}`};
  });
  return {nodes, edges, isClosed};
}

// Gives each node its centre, and returns the height of the drawing.
function placeNodes(nodes) {
  const rows = Math.ceil(nodes.length / 2);
  const inset = CYCLE.nodeWidth / 2 + 2;
  nodes.forEach((node, index) => {
    const isRight = index >= 1 && index <= rows;
    const row = isRight ? index - 1 : (nodes.length - index) % nodes.length;
    node.x = isRight ? CYCLE.width - inset : inset;
    node.y = CYCLE.nodeHeight / 2 + 4 + row * CYCLE.rowPitch;
  });
  return (rows - 1) * CYCLE.rowPitch + CYCLE.nodeHeight + 8;
}

function drawNode(svg, {name, x, y}, shorten) {
  const {nodeWidth: width, nodeHeight: height} = CYCLE;
  const group = addSvg(svg, 'g', {});
  addSvg(group, 'title', {}, name);
  addSvg(group, 'rect', {x: x - width / 2, y: y - height / 2, width, height, rx: 7});
  wrapName(name, shorten).forEach((line, index, lines) => addSvg(group, 'text', {x, y: y + 15 * (index - (lines.length - 1) / 2)}, line));
}

// At most two lines. The list beside the graph has the whole name.
function wrapName(name, shorten) {
  const most = CYCLE.lineLength;
  const letters = [...shorten(name, 2 * most)];
  if (letters.length <= most) return [name];
  const space = letters.lastIndexOf(' ', most);
  const breaksAtSpace = space > 0 && letters.length - space - 1 <= most;
  return [letters.slice(0, breaksAtSpace ? space : most).join(''), letters.slice(breaksAtSpace ? space + 1 : most).join('')];
}

// `hasReturn` says that another edge joins the same nodes the other way, so each keeps to its own side.
function drawEdge(svg, {from, to, observed, why}, number, hasReturn) {
  const {path, tip, angle, middle} = from === to ? loopRoute(from) : straightRoute(from, to, hasReturn ? 12 : 0);
  const group = addSvg(svg, 'g', {class: observed ? 'edge' : 'edge inferred'});
  addSvg(group, 'title', {}, why);
  addSvg(group, 'path', {d: path});
  addSvg(group, 'polygon', {points: '1,0 -8,-4.5 -8,4.5', transform: `translate(${tip}) rotate(${(angle * 180) / Math.PI})`});
  addSvg(group, 'circle', {cx: middle[0], cy: middle[1], r: 8.5});
  addSvg(group, 'text', {x: middle[0], y: middle[1]}, number);
}

function straightRoute(from, to, offset) {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  const toBorder = Math.min(CYCLE.nodeWidth / 2 / Math.abs(dx), CYCLE.nodeHeight / 2 / Math.abs(dy));
  const along = (distance) => [from.x + dx * distance + dy * offset, from.y + dy * distance - dx * offset];
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const tip = along(length - toBorder - 2);
  return {path: `M${along(toBorder)} L${along(length - toBorder - 6)}`, tip, angle, middle: along(length / 2 - 4)};
}

function loopRoute({x, y}) {
  const side = x + CYCLE.nodeWidth / 2;
  const path = `M${side},${y - 15} h35 a15,15 0 0 1 0,30 h-29`;
  return {path, tip: [side + 2, y + 15], angle: Math.PI, middle: [side + 50, y]};
}
