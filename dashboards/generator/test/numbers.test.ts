// Exact figures on the boards, from made-up series in a real Prometheus.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { board, panel, temporaryDirectory } from './support/files.ts';
import { data } from './support/grafana-data.ts';
import { startWithHistograms } from './support/histograms.ts';
import { stopPrograms } from './support/programs.ts';
import { Prometheus } from './support/prometheus.ts';
import { drawRadar } from './support/radar.ts';
import { type Selection, Viewer } from './support/viewer.ts';

const END = Math.floor(Date.now() / 3600_000) * 3600 - 1800;
const samples: string[] = [];

/** Ten minutes of a process. A counter's number is its rate, and a function gives any shape. */
function record(labels: string, metrics: Record<string, number | ((second: number) => number)>) {
  for (const [key, value] of Object.entries(metrics)) {
    const [name = '', own] = key.split(' ');
    const all = [labels, 'job="j"', 'application="shop"', own ?? []].flat().join(',');
    for (let second = 0; second <= 600; second += 15) {
      const grows = /_(total|bucket|count)$/.test(name);
      const now = typeof value === 'function' ? value(second) : grows ? value * second : value;
      samples.push(`threadpool_${name}{${all}} ${now} ${END - 600 + second}`);
    }
  }
}
const at = (pool: string, instance: string, more = 'namespace="prod",process_index="0"') =>
  `pool="${pool}",instance="${instance}",${more}`;
const live = { report_age_seconds: 1 };
const sized = (busy: number, max: number, queued: number, capacity: number) => ({
  ...live,
  busy_seconds_total: busy,
  active_threads: busy,
  max_threads: max,
  queue_size: queued,
  queue_capacity: capacity,
});
const tasks = (fast: number, slow: number) => ({
  submitted_tasks_total: fast + slow,
  task_duration_seconds_count: fast + slow,
  'slow_tasks_total phase="run"': slow,
  'task_duration_seconds_bucket le="0.125"': fast,
  'task_duration_seconds_bucket le="1"': fast,
  'task_duration_seconds_bucket le="2"': fast + slow,
  'task_duration_seconds_bucket le="+Inf"': fast + slow,
});

record(at('settle', 'small'), { ...sized(2, 2, 9, 10), ...tasks(0, 5), queue_size_peak: 10 });
record(at('settle', 'large'), { ...sized(4, 40, 1, 500), ...tasks(600, 0), queue_size_peak: 50 });
record(at('settle', 'large', 'namespace="prod",process_index="1"'), {
  ...sized(4, 58, 0, 490),
  ...tasks(395, 0),
  'config_changes_total source="manual"': (second) => (second < 300 ? 0 : 1),
});
record(at('settle', 'ended'), { busy_seconds_total: () => 99, submitted_tasks_total: () => 99 });
record(at('settle', 'small', 'namespace="staging",process_index="0"'), sized(1, 4, 0, 10));
record(at('settle', 'small', 'process_index="0"'), sized(3, 4, 0, 10));
record(at('probe', 'small'), {
  ...live,
  busy_seconds_total: 50,
  active_threads: 50,
  queue_size: 70,
});
record(at('hand-off', 'small'), sized(1, 2, 1, 0));
record(at('frozen', 'small'), { ...sized(0, 8, 10, 10), ...tasks(0, 0), report_age_seconds: 100 });
record(at('ended', 'small'), {
  submitted_tasks_total: 5,
  'rejected_tasks_total reason="evicted"': 5,
});
record(at('007', 'a.b+c'), live);
for (const [instance, hours] of Object.entries({ forgotten: [25, 24, 12, 0], young: [12, 0] })) {
  const labels = `${at('settle', instance, 'namespace="old"')},job="j",application="shop"`;
  for (const ago of hours) {
    samples.push(`threadpool_override_active{${labels}} 1 ${END - ago * 3600}`);
  }
}

const directory = temporaryDirectory();
writeFileSync(join(directory, 'samples'), `${samples.join('\n')}\n# EOF\n`);
execFileSync('promtool', ['tsdb', 'create-blocks-from', 'openmetrics', 'samples', 'data'], {
  cwd: directory,
});
after(stopPrograms);
const [prometheus, histograms] = await Promise.all([
  Prometheus.start({}, { data: join(directory, 'data') }),
  startWithHistograms(END),
]);

const open = (name: string, selection: Selection = {}, source = prometheus) =>
  Viewer.open(board(name), source, { to: END, range: 540, step: 15, rateInterval: 60 }, selection);
const pools = (...pool: string[]) => open('pool', { namespace: ['prod'], pool });

async function shows(viewer: Viewer, title: string, expected: Record<string, number>) {
  const actual = Object.entries(await viewer.latest(title));
  const rounded = actual.map(([name, value]) => [name, Number(value.toFixed(4))]);
  assert.deepEqual(Object.fromEntries(rounded), expected, title);
}

test('processes of different sizes are summed before they are divided', async () => {
  const viewer = await pools('settle');
  await shows(viewer, 'Water level', { Value: 0.1 });
  await shows(viewer, 'Instances affected', { Value: 0.5 });
  await shows(viewer, 'Slow runs', { Value: 0.005 });
  await shows(viewer, 'Threads', { Active: 10, max_threads: 100 });
  await shows(viewer, 'Backlog', { 'All processes': 10, 'Peak of any process': 50 });
  await shows(viewer, 'Queue against capacity', {
    'All processes': 0.01,
    'Worst process': 0.9,
    'Peak of any process': 1,
  });
  // The small instance's own p99 is nearly two seconds.
  await shows(viewer, 'Run time', { 'p50, classic': 0.0628, 'p99, classic': 0.1244 });
});

const kept = (pool: string) => open('pool', { pool: [pool] }, histograms.prometheus);

test('means and shares count each task once, in whatever form its histogram is kept', async () => {
  for (const pool of histograms.pools) {
    await shows(await kept(pool), 'Slow runs', { Value: 0.1 });
    assert.equal((await (await kept(pool)).latest('Run time')).Mean?.toFixed(4), '0.3125', pool);
  }
});

test('a percentile takes each process once, from its finest buckets', async () => {
  const Mean = 0.3125;
  // Native buckets start at 0.1146 and 1.834 seconds, and classic ones at 0.0625 and 1.
  const native = { 'p50, native': 0.1204, 'p99, native': 1.9834, Mean };
  const apart = {
    ...{ 'p50, native': 0.1198, 'p99, native': 0.1249 },
    ...{ 'p50, classic': 1.5, 'p99, classic': 1.99, Mean },
  };
  for (const [pool, expected] of Object.entries({
    classic: { 'p50, classic': 0.0972, 'p99, classic': 1.9, Mean },
    native,
    both: native,
    'both-and-native': native,
    'both-and-classic': apart,
    mixed: apart,
  })) {
    await shows(await kept(pool), 'Run time', expected);
  }
});

test('a heatmap has every task in one form, or nothing', async () => {
  const drawn: Record<string, string> = {};
  for (const pool of histograms.pools) {
    const viewer = await kept(pool);
    const series = await viewer.run(panel(viewer.board, 'Run time distribution').targets[0]!);
    const totals = series.flatMap(({ metric, values, histograms }) => {
      if (histograms) return `native ${Math.round(Number(histograms.at(-1)![1].count))}`;
      return metric.le === '+Inf' ? `classic ${Math.round(Number(values.at(-1)![1]))}` : [];
    });
    drawn[pool] = totals.join();
  }
  assert.deepEqual(drawn, {
    classic: 'classic 100',
    native: 'native 100',
    both: 'native 100',
    'both-and-classic': 'classic 100',
    'both-and-native': 'native 100',
    mixed: '',
  });
});

test('a probe of unknown size changes no share, and leaves out a partial sum', async () => {
  const viewer = await pools('settle', 'probe');
  await shows(viewer, 'Water level', { Value: 0.1 });
  await shows(viewer, 'Threads', { Active: 60 });
  await shows(viewer, 'Fullest queue', { Value: 0.9 });
});

test('a hand-off pool has no queue fill, and a frozen one shows no figures', async () => {
  await shows(await pools('hand-off'), 'Queue against capacity', {});
  for (const title of ['Water level', 'Fullest queue', 'Offered', 'Backlog', 'Threads']) {
    await shows(await pools('frozen'), title, {});
  }
});

test('a plain host can be selected beside clusters, and is not added to them', async () => {
  const viewer = await open('pool');
  assert.deepEqual(viewer.options.cluster, ['']);
  assert.deepEqual(viewer.options.namespace, ['', 'prod', 'staging']);
  await shows(viewer, 'Water level', { Value: 0.75 });
});

test('imbalance compares live instances, with all their processes', async () => {
  await shows(await open('fleet'), 'Busiest instance over the mean', {
    'shop/settle prod j': 1.99,
  });
});

test('one change of settings is one mark', async () => {
  const viewer = await pools('settle');
  const marks = await viewer.run({ expr: viewer.board.annotations[0]!.expr! });
  assert.deepEqual(
    marks.flatMap((mark) => mark.values),
    [[END - 300, '1']],
  );
});

test('the fleet table has a row for each live pool of each environment', async () => {
  const rows = await (await open('fleet')).rows('Pools, worst first');
  const cells = ['Status', 'pool', 'namespace', 'Water level', 'Fullest queue', 'Instances'];
  const lines = rows.map((row) => cells.map((name) => row[name]).join('|'));
  assert.deepEqual(lines.slice(0, 5), [
    'Not reporting|frozen|prod|||1',
    'Queue filling|settle|prod|10%|90%|2',
    'OK|settle||75%|0%|1',
    'OK|hand-off|prod|50%||1',
    'OK|settle|staging|25%|0%|1',
  ]);
  assert.deepEqual(lines.slice(5).sort(), ['OK|007|prod|||1', 'OK|probe|prod|||1']);
});

test('a table keeps its headings and units whichever queries are empty', async () => {
  const viewer = await open('fleet', { pool: ['settle'], namespace: ['prod'] });
  const table = panel(viewer.board, 'Pools, worst first');
  const [whole] = await viewer.rows(table.title!);
  for (const target of table.targets) {
    const { expr } = target;
    target.expr = 'nothing';
    const heading = /"column", "([^"]+)"/.exec(expr)![1];
    const rest = Object.entries(whole!).filter(([name]) => name !== heading);
    assert.deepEqual(await viewer.rows(table.title!), [Object.fromEntries(rest)], heading);
    target.expr = expr;
  }
  table.targets = table.targets.filter(({ expr }) => expr.includes('"Water level"'));
  assert.equal((await viewer.rows(table.title!))[0]?.['Water level'], '10%');
  assert.deepEqual(await viewer.rows('Firing alerts'), []);
});

test("a row's link opens the Pool board on that row's pool", async () => {
  const fleet = await open('fleet');
  const [frame] = await fleet.frames(panel(fleet.board, 'Pools, worst first'));
  const { url } = frame!.fields.find((field) => field.name === 'pool')!.config.links![0]!;
  assert(url.startsWith(`/d/${board('pool').model.uid}?`));
  for (const row of await fleet.rows('Pools, worst first')) {
    const values = [...url.matchAll(/var-(\w+)=\$\{__data\.fields\.(\w+):percentencode\}/g)];
    const selection = Object.fromEntries(values.map(([, to, from]) => [to!, [row[from!] ?? '']]));
    const { Value } = await (await open('pool', selection)).latest('Status');
    const { display } = frame!.fields[0]!;
    assert.equal(display!(Value).text, row.Status, JSON.stringify(selection));
  }
});

test('the radar says when there is nothing, draws a single tag, and keeps a tag as text', () => {
  assert.match(drawRadar([{ fields: [], length: 0 }]), />No tagged task was rejected</);
  const fields = [{ name: 'Value', labels: { tag: '<b>{a|b}' }, values: [1234.4] }];
  const svg = drawRadar([data.createDataFrame({ fields })]);
  assert.match(svg, />&lt;b&gt;\{a\|b\}<[^]*>1,234</);
  assert.match(svg, /<polygon/);
  assert.doesNotMatch(svg, /NaN/);
});

test('an override counts as old only once it has lasted a day', async () => {
  const rows = await (await open('fleet')).rows('Overrides and refused settings');
  assert.deepEqual(
    rows.map((row) => [row['Overridden over a day'], row.Overridden]),
    [['1', '2']],
  );
});
