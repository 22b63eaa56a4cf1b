// The rules and the boards, on what real services do.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { generate } from '../src/generate.ts';
import { type Board, board, boards, parseBoard, rules } from './support/files.ts';
import { type Monitor, startFleet } from './support/fleet.ts';
import { selectors, unknownNames } from './support/names.ts';
import { eventually, stopPrograms } from './support/programs.ts';
import type { LabelSet } from './support/prometheus.ts';
import { drawRadar } from './support/radar.ts';
import { type Selection, Viewer } from './support/viewer.ts';

after(stopPrograms);
const monitors = await startFleet();
const began = Math.floor(Date.now() / 1000) - 5;

/** Runs a test with native histograms off, and then on. */
function inBothModes(name: string, body: (monitor: Monitor, mode: string) => Promise<void> | void) {
  for (const [mode, monitor] of Object.entries(monitors))
    test(`${name} (${mode})`, () => body(monitor, mode));
}

const delivered = ({ notifications }: Monitor, labels: LabelSet) =>
  notifications
    .flatMap(({ receiver, alerts }) => alerts.map((alert) => ({ receiver, ...alert })))
    .filter((alert) => Object.entries(labels).every(([key, value]) => alert.labels[key] === value));

function open(on: Board, selection: Selection = {}, { prometheus } = monitors.classic) {
  const to = Math.floor(Date.now() / 1000);
  return Viewer.open(
    on,
    prometheus,
    { to, range: to - began, step: 1, rateInterval: 15 },
    selection,
  );
}
const inProd = (...application: string[]) => ({
  cluster: ['main'],
  namespace: ['prod'],
  application,
  pool: ['settle'],
});
const labelsIn = (template = '') =>
  [...template.matchAll(/\{\{(?: \$labels\.)?(\w+) ?\}\}/g)].map((match) => match[1]!);

inBothModes('each scenario delivers its alert', async (monitor) => {
  const expected: LabelSet[] = [
    { application: 'overload', alertname: 'ThreadPoolOverload', instance: 'pod-1' },
    { application: 'overload', alertname: 'ThreadPoolRejecting', reason: 'queue_full' },
    { application: 'overload', alertname: 'ThreadPoolSaturated' },
    { application: 'overload', alertname: 'ThreadPoolSlowWaits' },
    { application: 'stuck', alertname: 'ThreadPoolStuckTasks' },
    { application: 'slow', alertname: 'ThreadPoolSlowTasks' },
    { application: 'leak', alertname: 'ThreadPoolThreadLocalLeak', name: 'payment_session' },
    { application: 'burst', alertname: 'ThreadPoolRejecting' },
    { application: 'stalled', alertname: 'ThreadPoolFailing' },
    { application: 'frozen', alertname: 'ThreadPoolFailing' },
    { application: 'wasteful', alertname: 'ThreadPoolUnreported' },
    { application: 'slow', alertname: 'ThreadPoolSettingsRefused' },
    { breaker: 'down', alertname: 'ThreadPoolBreakerOpen' },
    { breaker: 'down', alertname: 'ThreadPoolBreakerFallbacksFailing' },
    { breaker: 'flaky', alertname: 'ThreadPoolBreakerCallsFailing' },
    { pool: 'hung', alertname: 'ThreadPoolBreakerAbandonedCalls' },
    { application: 'limited', alertname: 'ThreadPoolRateLimited' },
    { application: 'degraded', alertname: 'ThreadPoolDegraded' },
    { instance: 'pod-2', alertname: 'PoolwatchAgentPolicyRefused' },
    { instance: 'pod-3', alertname: 'PoolwatchAgentPolicyWithoutShare' },
    { instance: 'doomed', alertname: 'PoolwatchAgentDown' },
    { instance: 'crowded', alertname: 'PoolwatchAgentRefusing', reason: 'pool_limit' },
    { instance: 'crowded', alertname: 'PoolwatchAgentBadFrames' },
  ];
  await eventually(() =>
    assert.deepEqual(
      expected.filter((one) => !delivered(monitor, one)[0]),
      [],
    ),
  );
  for (const { annotations } of delivered(monitor, {})) {
    assert.doesNotMatch(annotations.description!, /no value|error|%!| {2}/);
  }
});

inBothModes('only the stalled and the frozen pool page, once each', ({ notifications }) => {
  const pages = notifications.filter(({ receiver }) => receiver === 'page');
  assert.deepEqual(pages.map((page) => page.groupLabels.application).sort(), ['frozen', 'stalled']);
});

inBothModes(
  'what is healthy, restarted, idle or limited on purpose delivers nothing',
  async (monitor) => {
    const { sees } = monitor;
    await sees('threadpool_submitted_tasks_total{application="healthy"}', 3);
    await sees('threadpool_max_threads{application=~"healthy|idle"}', 3);
    const quiet: LabelSet[] = [
      { application: 'healthy' },
      { application: 'idle' },
      { namespace: 'staging' },
      { job: 'hosts' },
      { pool: 'well' },
      { application: 'tuned' },
      { application: 'limited', alertname: 'ThreadPoolRejecting' },
      { breaker: 'down', alertname: 'ThreadPoolBreakerCallsFailing' },
    ];
    assert.deepEqual(
      quiet.flatMap((labels) => delivered(monitor, labels)),
      [],
    );
  },
);

inBothModes('Prometheus keeps the histograms in that form alone', async ({ sees }, mode) => {
  await sees('threadpool_task_wait_seconds{application="slow"}', mode === 'native' ? 1 : 0);
  await sees('threadpool_task_wait_seconds_count{application="slow"}', mode === 'native' ? 0 : 1);
});

inBothModes('every rule evaluates', async ({ prometheus }) => {
  type Groups = { groups: { rules: { health: string }[] }[] };
  const loaded = (await prometheus.get<Groups>('rules')).groups.flatMap((group) => group.rules);
  assert.equal(loaded.length, rules.length);
  assert.deepEqual(
    loaded.filter((rule) => rule.health !== 'ok'),
    [],
  );
});

inBothModes('every query of every panel, variable and annotation returns data', async (monitor) => {
  const everything = {
    ...inProd(
      'overload',
      'stuck',
      'slow',
      'leak',
      'healthy',
      'stalled',
      'limited',
      'tuned',
      'errands',
    ),
    pool: ['settle', 'jobs'],
  };
  for (const on of boards) {
    const startsAtAll = on.variables.every((variable) => variable.includeAll);
    const viewer = await open(on, startsAtAll ? {} : everything, monitor);
    for (const [name, options] of Object.entries(viewer.options)) assert(options.length, name);
    for (const { name, expr } of on.annotations) {
      assert((await viewer.run({ expr: expr! })).length, name);
    }
    for (const { title, targets } of on.panels) {
      for (const target of targets) {
        const series = await viewer.run(target);
        const where = `${on.model.title}, ${title}, ${target.refId}`;
        const values = series.flatMap(({ values, histograms = [] }) => [
          ...values.map(([, value]) => Number(value)),
          ...histograms.map(([, { count }]) => Number(count)),
        ]);
        assert(values.length > 0 && values.every(Number.isFinite), `${where} gives no numbers`);
        for (const label of labelsIn(target.legendFormat)) {
          assert(
            series.some(
              ({ metric, histograms }) => label in metric || (label === 'le' && histograms),
            ),
            `${where} gives no ${label}`,
          );
        }
      }
    }
  }
});

test('queries name only what exists, and every metric is on a board', async () => {
  const stored = Object.values(monitors).map(({ prometheus }) =>
    prometheus.get<LabelSet[]>('series', { 'match[]': '{job=~"pods|hosts"}' }),
  );
  const real = (await Promise.all(stored)).flat();
  const onBoards = boards.flatMap(({ panels }) => panels.flatMap((panel) => panel.targets));
  const uses = [
    ...onBoards.map(({ expr }) => ({ expr, labels: [] })),
    ...boards.flatMap(({ annotations }) =>
      annotations.map(({ expr, tagKeys, textFormat }) => ({
        expr: expr!,
        labels: [...tagKeys!.split(','), ...labelsIn(textFormat)],
      })),
    ),
    ...rules.map(({ expr, annotations }) => ({ expr, labels: labelsIn(annotations?.description) })),
  ];
  for (const { expr, labels } of uses) {
    // A recorded series of events exists only for the reasons that have occurred.
    const raw = expr.replace(/\w+:(threadpool_rejected_tasks):\w+/g, '$1_total');
    assert.deepEqual(unknownNames(raw, labels, real), [], expr);
    for (const { metric } of selectors(expr)) assert(real.some((one) => one.__name__ === metric));
  }
  assert.deepEqual(
    unknownNames(
      'sum by (pol) (threadpool_slow_tasks_total{fase="x", phase="ran"} + nope)',
      [],
      real,
    ),
    ['pol', 'fase', 'x', 'ran', 'nope'],
  );

  const shown = [...onBoards, ...boards.flatMap(({ annotations }) => annotations)]
    .flatMap(({ expr }) => selectors(expr!))
    .map(({ metric }) => metric);
  const scraped = new Set(real.map((series) => series.__name__!));
  const ours = [...scraped].filter((metric) => /^(threadpool|poolwatch)_/.test(metric));
  assert.deepEqual(
    ours.filter((metric) => !shown.includes(metric)),
    [],
  );
});

inBothModes('the headlines match the known load', async (monitor) => {
  const near = async (selection: Selection, title: string, least: number, most: number) =>
    eventually(async () => {
      const [panel = '', line = 'Value'] = title.split(': ');
      const value =
        (await (await open(board('pool'), selection, monitor)).latest(panel))[line] ?? NaN;
      assert(value >= least && value <= most, `${title} is ${value}`);
    }, 30);
  // Random arrivals at 50 + 2 a second, and at 300 a second on a pool that can do under 200.
  await near(inProd('healthy'), 'Offered', 42, 62);
  await near(inProd('healthy'), 'Rejected', 0, 0);
  const overloaded = { ...inProd('overload'), instance: ['pod-1'] };
  await near(overloaded, 'Offered', 265, 335);
  await near(overloaded, 'Rejected', 80, 200);
  await near(overloaded, 'Fullest queue', 0.9, 1);
  await near(overloaded, 'Water level', 0.9, 1.1);
  await near(inProd('overload'), 'Water level', 0.18, 0.24);
  await near(inProd('slow'), 'Slow runs', 0.04, 0.06);
  await near(inProd('stuck'), 'Stuck', 2, 2);
  await near(inProd('limited'), 'Rejected', 0, 0);
  await near(inProd('limited'), 'Limited', 20, 40);
  await near(inProd('limited'), 'Rate limits: Admitted', 17, 23);
  await near(inProd('limited'), 'Presets in force: peak (schedule)', 1, 1);
  await near(inProd('limited'), 'Forecast against load: Forecast', 80, 80);
  await near(inProd('degraded'), 'Degradation level: Highest process', 2, 2);
});

test('both forms of a real histogram give the same mean, and percentiles in the same bucket', async () => {
  await eventually(async () => {
    const [classic = {}, native = {}] = await Promise.all(
      Object.values(monitors).map(async (monitor) =>
        (await open(board('pool'), inProd('healthy'), monitor)).latest('Run time'),
      ),
    );
    const figures = JSON.stringify({ classic, native });
    assert(Math.abs(native.Mean! / classic.Mean! - 1) < 0.03, figures);
    for (const rank of ['p50', 'p99']) {
      const octave = (seconds = NaN) => Math.ceil(Math.log2(seconds));
      assert(octave(native[`${rank}, native`]) === octave(classic[`${rank}, classic`]), figures);
    }
  }, 30);
});

test('the breaker tables put the open one first', async () => {
  const lines = (rows: Record<string, string>[]) =>
    rows.map((row) => [row.State, row.breaker, row.Abandoned].join());
  const fleet = await (await open(board('fleet'))).rows('Breakers, worst first');
  const viewer = await open(board('breakers'), inProd('errands'));
  for (const [first = '', ...others] of [fleet, await viewer.rows('Processes, worst first')].map(
    lines,
  )) {
    assert.match(first, /^(Open|Half open),down,0$/);
    assert.deepEqual(others.sort(), ['Closed,flaky,0', 'Closed,hung,5', 'Closed,well,0']);
  }
  const failed = await viewer.latest('Failed calls');
  assert.deepEqual([failed['errands/down'], failed['errands/well']], [1, 0]);
  assert(Math.abs(failed['errands/flaky']! - 0.25) < 0.02);
});

test('the fleet table puts the worst first, and keeps environments apart', async () => {
  const rows = await (await open(board('fleet'))).rows('Pools, worst first');
  const lines = rows.map(
    (row) => `${row.Status} ${row.application} ${row.namespace} ${row.Instances}`,
  );
  assert.deepEqual(lines.slice(0, 10), [
    'Stalled stalled prod 1',
    'Rejecting overload prod 5',
    'Not reporting frozen prod 1',
    'Breaker open errands prod 1',
    'Stuck tasks errands prod 1',
    'Stuck tasks stuck prod 1',
    'Slow tasks slow prod 1',
    'Rate limited limited prod 1',
    'Degraded degraded prod 1',
    'Leaking leak prod 1',
  ]);
  for (const line of ['OK healthy prod 1', 'OK overload staging 1', 'OK overload  1']) {
    assert(lines.includes(line), `${line} is not in ${lines.join('\n')}`);
  }
});

test('the fleet board shows the policies in force, and the pools that depart from them', async () => {
  const viewer = await open(board('fleet'), { application: ['overload', 'slow', 'leak'] });
  const agents = Object.entries(await viewer.latest('Agents by policy'));
  assert.deepEqual(agents.map(([name, count]) => `${name.split(' ')[1]} ${count}`).sort(), [
    'overload 1',
    'overload 1',
    'slow 1',
  ]);
  const rows = await viewer.rows('Overrides and refused settings');
  assert.deepEqual(
    rows.map((row) => [row.application, row.Overridden, row['Refusing a layer']].join()).sort(),
    ['leak,1,0', 'slow,0,1'],
  );
});

test('the agent table puts a dead agent first', async () => {
  const [first] = await (await open(board('agent'))).rows('Agents, worst first');
  assert.deepEqual([first?.Status, first?.instance, first?.Pools], ['Down', 'doomed', '']);
});

test('the radar shows the merchant with the most orders first', async () => {
  const viewer = await open(board('radar'), inProd('overload'));
  const svg = drawRadar(await viewer.frames(viewer.board.panels[0]!));
  assert.equal(/>([a-z]+-[a-z]+)</.exec(svg)?.[1], 'noodle-house');
});

test("boards for another prefix find that agent's pools, and no others", async () => {
  const files = generate({ prefix: 'cps_threadpool', runbook: 'runbook' });
  const viewer = await open(parseBoard(files.get('dashboards/fleet.json')!));
  const rows = await viewer.rows('Pools, worst first');
  assert.deepEqual(
    rows.map((row) => [row.Status, row.job]),
    [['OK', 'renamed']],
  );
});
