// The sections for the processes of `watch`.

function summaryOfWatch({results}) {
  const named = (result) => result.script || result.scenario;
  if (results.length === 1) return `${results[0].verdict} in ${named(results[0])}`;
  return `${formatCount(results.length)} processes, ${results.filter((result) => !result.passed).length} failed`;
}

function addWatch(parent, {results, problems, killed}) {
  for (const problem of problems) add(parent, 'p', 'notice bad', problem);
  if (killed) add(parent, 'p', 'notice warn', 'streamjam killed the program.');
  for (const result of results) addProcess(parent, result);
}

function addProcess(parent, result) {
  const card = add(parent, 'section', 'card');
  const headline = add(card, 'div', 'headline', element('h2', '', result.script || result.scenario), verdictBadge(result.verdict));
  for (const cause of result.causes) headline.append(badge(cause));
  add(card, 'p', 'muted', [
    result.rank != null && `rank ${result.rank}`,
    `process ${result.process}`,
    result.gpu,
    formatSettings(Object.entries(result.env)),
  ].filter(Boolean).join(' · '));
  if (result.reason) add(card, 'p', 'notice warn', result.reason);
  if (result.error) addError(card, result.error);
  addCycle(card, result.cycle);
  for (const clue of result.earlier) add(card, 'p', '', 'Earlier: ', element('code', '', formatFrame(clue)), ` ${clue.what}`);
  addFixes(card, result);
  for (const limit of result.not_seen) add(card, 'p', 'hint', limit);
  addKernels(card, result.kernels);
  addStacks(card, result);
  addMoments(card, result.last_calls);
  addWarnings(card, result.warnings);
}

function formatFrame({file, line, function: name}) {
  const base = file.slice(file.lastIndexOf('/') + 1);
  return line ? `${base}:${line}${name ? ` in ${name}` : ''}` : name && `${name} (${base})`;
}

function addKernels(parent, kernels) {
  if (!kernels.length) return;
  add(parent, 'h3', '', kernels[0].evidence === 'seen' ? 'Running kernels' : 'Kernels that are not known to have ended');
  const launchBadge = ({launch}) => (launch.evidence === 'seen' ? null : badge('inferred', 'warn'));
  addTable(parent, [
    ['Kernel', (kernel) => kernel.name],
    ['Times', (kernel) => (kernel.count > 1 ? formatCount(kernel.count) : null), 'number'],
    ['Is at', (kernel) => kernel.stack.map(formatFrame).join(', from ')],
    ['Launched at', (kernel) => kernel.launch && element('span', '', formatFrame(kernel.launch), ' ', launchBadge(kernel))],
    ['By', (kernel) => kernel.launch?.thread, 'word'],
    ['Stream', (kernel) => kernel.launch?.stream, 'word'],
    ['Holds up', (kernel) => kernel.waiters.join(', ')],
    ['Kernels behind it', (kernel) => formatCount(kernel.kernels_behind), 'number'],
  ], kernels);
}

// Threads with the same stack are merged. Those of the cycle come first, and are open.
function addStacks(parent, {pending, cycle}) {
  const groups = new Map();
  for (const thread of pending?.threads ?? []) {
    const key = JSON.stringify([thread.call, thread.stack]);
    groups.set(key, [...(groups.get(key) ?? []), thread]);
  }
  if (!groups.size) return;
  const isInCycle = (threads) => threads.some(({name}) => cycle.some(({waiter}) => waiter === name || waiter === `thread ${name}`));
  const isUsers = (threads) => threads[0].stack.some((frame) => frame.user);
  const rank = (threads) => (isInCycle(threads) ? 0 : isUsers(threads) ? 1 : 2);
  add(parent, 'h3', '', 'Threads').dataset.stacks = groups.size;
  for (const threads of [...groups.values()].sort((one, other) => rank(one) - rank(other))) {
    const [{call, subject, wait, stack}] = threads;
    const names = threads.slice(0, 4).map(({name}) => name).join(', ') + (threads.length > 4 ? ` and ${threads.length - 4} more` : '');
    const details = addDetails(parent, `${names}: ${call === 'running' ? call : `in ${call}`}${wait ? `, waiting for ${subject}` : ''}`);
    details.open = rank(threads) === (cycle.length ? 0 : 1);
    const frames = add(details, 'pre', '', stack.length ? null : 'Its stack could not be had.');
    for (const frame of stack) add(frames, frame.user ? 'strong' : 'span', frame.user ? '' : 'muted', `${formatFrame(frame)}\n`);
  }
}

function addMoments(parent, moments) {
  if (!moments.length) return;
  add(parent, 'h3', '', 'The last calls on each stream, the latest first').dataset.lastCalls = moments.length;
  for (const stream of distinct(moments.map((moment) => moment.stream))) {
    const own = moments.filter((moment) => moment.stream === stream).reverse();
    const details = addDetails(parent, `Stream ${stream}`);
    details.open = own.some((moment) => moment.pending);
    addTable(details, [
      ['Ago', (moment) => formatSeconds(moment.seconds_ago), 'number'],
      ['Thread', (moment) => moment.thread, 'word'],
      ['Call', (moment) => moment.call, 'word'],
      ['Kernel', (moment) => moment.kernel],
      ['At', formatFrame],
      ['State', (moment) => (moment.pending ? badge('not known to have ended', 'warn') : null)],
    ], own);
  }
}

function addWarnings(parent, warnings) {
  if (!warnings.length) return;
  add(parent, 'h3', '', 'Warnings');
  addTable(parent, [
    ['Warning', (warning) => warning.warning, 'word'],
    ['At', formatFrame],
    ['What', (warning) => warning.message, 'sentence'],
    ['Fix', (warning) => warning.fix, 'sentence'],
  ], warnings);
  for (const warning of warnings.filter(({order}) => order.length)) addPredictedOrder(parent, warning);
}
