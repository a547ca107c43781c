// The section for one result of `run` or `check`. A row of `bench` shares the part from the finding on.

function addResult(parent, result) {
  const card = add(parent, 'section', 'card');
  const headline = add(card, 'div', 'headline', element('h2', '', result.scenario), verdictBadge(result.verdict));
  for (const cause of result.causes ?? []) headline.append(badge(cause));
  headline.append(passBadge(result));
  add(card, 'p', 'muted', [
    placeOfRun(result),
    result.round ? `in round ${formatCount(result.round)}` : null,
    `expected: ${result.expected}`,
    formatSettings(Object.entries(result.env ?? {})),
  ].filter(Boolean).join(' · '));
  if (result.measured === false) addPredictionNotice(card);
  if (result.unmet?.length) add(card, 'p', 'notice bad', result.unmet.join('\n'));
  addFigures(card, figuresOfResult(result));
  addFinding(card, result);
  return card;
}

function passBadge(result) {
  return result.passed ? badge('pass', 'good') : badge('FAIL', 'bad');
}

function placeOfRun(result) {
  return result.gpu ?? `model of ${result.profile}`;
}

function addPredictionNotice(parent) {
  add(parent, 'p', 'notice warn', element('strong', '', 'Predicted, not measured. '),
      'No GPU ran this: the figures and the timeline are the model’s prediction.');
}

function figuresOfResult(result) {
  return [
    ['Elapsed', formatSeconds(result.elapsed_seconds)],
    ['Time to verdict', formatSeconds(result.seconds_to_verdict)],
    ['Most kernels at once', formatCount(result.peak_concurrency)],
    ['SMs used', formatCount(result.sms_used)],
    ['Tries that hung', result.tries > 1 ? `${result.hung} of ${result.tries}` : null],
    ['Replay steps followed', result.replay && `${result.replay.followed} of ${result.replay.steps}`],
    ['Schedules that go wrong', result.failing_schedules],
    ['Covered every schedule', result.covered_all == null ? null : result.covered_all ? 'yes' : 'no'],
    ['States', formatCount(result.states)],
    ['Searched for', formatSeconds(result.search_seconds)],
  ];
}

// `addTimelines` draws the timeline, for a caller that has others to compare it with.
function addFinding(parent, result, addTimelines = () => addTimeline(parent, result.timeline)) {
  if (result.reason) add(parent, 'p', 'notice warn', result.reason);
  for (const misspelling of result.misspellings ?? []) add(parent, 'p', 'notice warn', misspelling);
  if (result.undecided) addUndecided(parent, result.undecided);
  if (result.error) addError(parent, result.error);
  const divergence = result.replay?.divergence;
  if (divergence) add(parent, 'p', 'notice warn', `The replay diverged at step ${divergence.step}: ${divergence.what}`);
  addCycle(parent, result.cycle);
  addFixes(parent, result);
  if (result.timeline) {
    addTimelines();
    addSmMap(parent, result.timeline);
  }
  const commands = [result.rerun, result.replay_command].filter(Boolean);
  if (commands.length) add(parent, 'h3', '', 'Run it again');
  for (const command of commands) add(parent, 'pre', '', command);
  addSchedule(parent, result);
  addPending(parent, result.pending);
  if (result.shrunk) {
    add(addDetails(parent, result.shrunk.is_smallest ? 'The smallest scenario' : 'A smaller scenario'), 'pre', '', result.shrunk.scenario);
  }
}

function addUndecided(parent, {smaller_versions: covered, obstacle, next_step: next}) {
  if (covered) add(parent, 'p', '', `Covered: ${covered}.`);
  if (obstacle) add(parent, 'p', '', `The search is large because ${obstacle}.`);
  if (next) add(parent, 'p', '', `Next: ${next}.`);
}

function addError(parent, error) {
  const where = [error.thread && `thread ${error.thread}`, error.call, formatPlace(error)].filter(Boolean).join(' · ');
  add(parent, 'p', 'notice bad', element('strong', '', error.name), `: ${error.message}\n${where}`);
}

function addFixes(parent, {fixes, fix_trials: trials}) {
  if (!fixes?.length) return;
  add(parent, 'h3', '', fixes.length > 1 ? 'Fixes' : 'Fix');
  const list = add(parent, 'ul');
  for (const fix of fixes) {
    const item = add(list, 'li', '', list.firstChild && element('strong', '', 'or '), fix);
    const trial = trials?.find((tried) => tried.fix === fix);
    if (!trial) continue;
    const tone = trial.status === 'worked' ? 'good' : trial.status === 'failed' ? 'bad' : '';
    item.append(' ', badge(trial.status, tone), ' ', element('span', 'hint', trial.detail));
  }
}

function addSchedule(parent, {schedule, schedule_is_shortest: isShortest, schedule_steps_left_out: leftOut}) {
  if (!schedule?.length) return;
  const details = addDetails(parent, `${isShortest ? 'A shortest schedule' : 'A schedule'} that ends this way`);
  if (leftOut) add(details, 'p', 'hint', `It starts with ${plural(leftOut, 'step')} not shown here.`);
  addTable(details, [
    ['Step', (step) => step.number, 'number'],
    ['Who', (step) => step.who, 'word'],
    ['Does', (step) => step.does],
    ['Times', (step) => (step.count > 1 ? formatCount(step.count) : null), 'number'],
    ['Line', (step) => step.line || null, 'number'],
  ], schedule.map((step, index) => ({...step, number: index + 1})));
}

function addPending(parent, pending) {
  const threads = pending?.threads ?? [];
  const work = (pending?.streams ?? []).flatMap((stream) => stream.work.map((item) => ({...item, stream})));
  if (!threads.length && !work.length) return;
  const details = addDetails(parent, 'What was pending');
  if (threads.length) {
    addTable(details, [
      ['Thread', (thread) => thread.name, 'word'],
      ['Call', (thread) => thread.call],
      ['Subject', (thread) => thread.subject],
      ['Stuck behind the cycle', (thread) => (thread.stuck_behind_cycle ? 'yes' : null)],
      ['Line', (thread) => thread.line || null, 'number'],
    ], threads);
  }
  if (work.length) {
    addTable(details, [
      ['Stream', (item) => item.stream.name, 'word'],
      ['Kind', (item) => item.stream.kind, 'word'],
      ['Work', (item) => item.name, 'word'],
      ['State', (item) => item.state, 'word'],
      ['Thread', (item) => item.thread, 'word'],
      ['Count', (item) => formatCount(item.count), 'number'],
      ['Line', (item) => item.line || null, 'number'],
    ], work);
  }
}
