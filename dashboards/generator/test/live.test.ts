// The rules and the boards, on what real services do.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { generate } from '../src/generate';
import { type Board, board, boards, parseBoard, rules } from './support/files';
import { startFleet } from './support/fleet';
import { selectors, unknownNames } from './support/names';
import { eventually, stopPrograms } from './support/programs';
import type { LabelSet } from './support/prometheus';
import { drawRadar } from './support/radar';
import { type Selection, Viewer } from './support/viewer';

after(stopPrograms);
const { prometheus, notifications, sees } = await startFleet();
const began = Math.floor(Date.now() / 1000) - 5;

const delivered = (labels: LabelSet) =>
  notifications
    .flatMap(({ receiver, alerts }) => alerts.map((alert) => ({ receiver, ...alert })))
    .filter((alert) => Object.entries(labels).every(([key, value]) => alert.labels[key] === value));

function open(on: Board, selection: Selection = {}) {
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

test('each scenario delivers its alert', async () => {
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
    { instance: 'pod-2', alertname: 'PoolwatchAgentPolicyRefused' },
    { instance: 'pod-3', alertname: 'PoolwatchAgentPolicyWithoutShare' },
    { instance: 'doomed', alertname: 'PoolwatchAgentDown' },
    { instance: 'crowded', alertname: 'PoolwatchAgentRefusing', reason: 'pool_limit' },
    { instance: 'crowded', alertname: 'PoolwatchAgentBadFrames' },
  ];
  await eventually(() =>
    assert.deepEqual(
      expected.filter((one) => !delivered(one)[0]),
      [],
    ),
  );
  for (const { annotations } of delivered({})) {
    assert.doesNotMatch(annotations.description!, /no value|error|%!| {2}/);
  }
});

test('only the stalled and the frozen pool page, once each', () => {
  const pages = notifications.filter(({ receiver }) => receiver === 'page');
  assert.deepEqual(pages.map((page) => page.groupLabels.application).sort(), ['frozen', 'stalled']);
});

test('a healthy pool through a restart, an idle hand-off pool and staging deliver nothing', async () => {
  await sees('threadpool_submitted_tasks_total{application="healthy"}', 3);
  await sees('threadpool_max_threads{application=~"healthy|idle"}', 3);
  const quiet: LabelSet[] = [
    { application: 'healthy' },
    { application: 'idle' },
    { namespace: 'staging' },
    { job: 'hosts' },
  ];
  assert.deepEqual(quiet.flatMap(delivered), []);
});

test('every rule evaluates', async () => {
  type Groups = { groups: { rules: { health: string }[] }[] };
  const loaded = (await prometheus.get<Groups>('rules')).groups.flatMap((group) => group.rules);
  assert.equal(loaded.length, rules.length);
  assert.deepEqual(
    loaded.filter((rule) => rule.health !== 'ok'),
    [],
  );
});

test('every query of every panel, variable and annotation returns data', async () => {
  const everything = {
    ...inProd('overload', 'stuck', 'slow', 'leak', 'healthy', 'stalled'),
    pool: ['settle', 'jobs'],
  };
  for (const on of boards) {
    const startsAtAll = on.variables.every((variable) => variable.includeAll);
    const viewer = await open(on, startsAtAll ? {} : everything);
    for (const [name, options] of Object.entries(viewer.options)) assert(options.length, name);
    for (const { name, expr } of on.annotations) {
      assert((await viewer.run({ expr: expr! })).length, name);
    }
    for (const { title, targets } of on.panels) {
      for (const target of targets) {
        const series = await viewer.run(target);
        const where = `${on.model.title}, ${title}, ${target.refId}`;
        const values = series.flatMap((one) => one.values.map(([, value]) => Number(value)));
        assert(values.length > 0 && values.every(Number.isFinite), `${where} gives no numbers`);
        for (const label of labelsIn(target.legendFormat)) {
          assert(
            series.some(({ metric }) => label in metric),
            `${where} gives no ${label}`,
          );
        }
      }
    }
  }
});

test('queries name only what exists, and every metric is on a board', async () => {
  const real = await prometheus.get<LabelSet[]>('series', { 'match[]': '{job=~"pods|hosts"}' });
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

test('the headlines match the known load', async () => {
  const near = async (selection: Selection, title: string, least: number, most: number) =>
    eventually(async () => {
      const { Value = NaN } = await (await open(board('pool'), selection)).latest(title);
      assert(Value >= least && Value <= most, `${title} is ${Value}`);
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
});

test('the fleet table puts the worst first, and keeps environments apart', async () => {
  const rows = await (await open(board('fleet'))).rows('Pools, worst first');
  const lines = rows.map(
    (row) => `${row.Status} ${row.application} ${row.namespace} ${row.Instances}`,
  );
  assert.deepEqual(lines.slice(0, 6), [
    'Stalled stalled prod 1',
    'Rejecting overload prod 5',
    'Not reporting frozen prod 1',
    'Stuck tasks stuck prod 1',
    'Slow tasks slow prod 1',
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
