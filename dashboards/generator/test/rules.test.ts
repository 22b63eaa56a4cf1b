// The rules under promtool, and Alertmanager's grouping and inhibition.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { parse } from 'yaml';
import { BREAKER_PROCESS } from '../src/queries/breaker.ts';
import { startAlertmanager } from './support/alertmanager.ts';
import { alertNames, list, read, ROOT, ruleFiles, temporaryDirectory } from './support/files.ts';
import { eventually, stopPrograms } from './support/programs.ts';

after(stopPrograms);

function promtool(...args: string[]) {
  const { status, stdout, stderr } = spawnSync('promtool', args, { cwd: ROOT, encoding: 'utf8' });
  assert.equal(status, 0, stdout + stderr);
}

const cases = list('alerts/tests', '.yml');
const pods = Array.from({ length: 200 }, (_, index) => `pod-${index}`);

test('promtool accepts the rules, and their cases pass', () => {
  promtool('check', 'rules', '--lint-fatal', ...ruleFiles);
  promtool('test', 'rules', ...cases);
});

test('some case expects each alert to fire', () => {
  const text = cases.map(read).join();
  assert.deepEqual(
    alertNames.filter((name) => !text.includes(`'{alertname="${name}"`)),
    [],
  );
});

test('an incident on 200 pods is one critical alert', () => {
  const metrics = {
    report_age_seconds: '1x5',
    submitted_tasks_total: '0+1000x5',
    rejected_tasks_total: '0+500x5',
  };
  const input_series = pods.flatMap((pod) =>
    Object.entries(metrics).map(([name, values]) => ({
      series: `threadpool_${name}{instance="${pod}"}`,
      values,
    })),
  );
  const check = {
    expr: 'count by (severity) (ALERTS{alertstate="firing"})',
    eval_time: '4m',
    exp_samples: [
      { labels: '{severity="critical"}', value: 1 },
      { labels: '{severity="warning"}', value: 200 },
    ],
  };
  const file = join(temporaryDirectory(), 'test.yml');
  const rule_files = ruleFiles.map((path) => join(ROOT, path));
  const tests = [{ interval: '1m', input_series, promql_expr_test: [check] }];
  writeFileSync(file, JSON.stringify({ rule_files, tests }));
  promtool('test', 'rules', file);
});

test('Alertmanager sends one page for it, holds back its symptoms, and groups the rest', async () => {
  const { address, notifications } = await startAlertmanager();
  const alert = (namespace: string, name: string, instance?: string) => ({
    labels: {
      ...{ alertname: `ThreadPool${name}`, severity: instance ? 'warning' : 'critical' },
      ...{ namespace, application: 'shop', pool: 'settle', instance },
    },
  });
  const everywhere = (namespace: string, ...names: string[]) =>
    pods.flatMap((pod) => names.map((name) => alert(namespace, name, pod)));
  const body = JSON.stringify([
    alert('prod', 'Failing'),
    ...everywhere('prod', 'Overload', 'Rejecting', 'StuckTasks'),
    alert('staging', 'Stalled', 'pod-0'),
    ...everywhere('staging', 'Overload'),
  ]);
  const headers = { 'content-type': 'application/json' };
  assert((await fetch(`http://${address}/api/v2/alerts`, { method: 'POST', headers, body })).ok);

  const summary = ({ receiver, groupLabels, alerts }: (typeof notifications)[number]) => {
    const names = [...new Set(alerts.map(({ labels }) => labels.alertname))].sort();
    return `${receiver} ${groupLabels.namespace} ${alerts.length} ${names.join()}`;
  };
  await eventually(() => {
    const latest = new Map(
      notifications.map((one) => [one.receiver + one.groupLabels.namespace, one]),
    );
    assert.deepEqual([...latest.values()].map(summary).sort(), [
      'page prod 1 ThreadPoolFailing',
      'ticket prod 200 ThreadPoolStuckTasks',
      'ticket staging 200 ThreadPoolOverload,ThreadPoolStalled',
    ]);
  }, 40);
  assert.equal(notifications.filter(({ receiver }) => receiver === 'page').length, 1);
});

test("Alertmanager's configuration names only real alerts and labels", () => {
  const text = read('alerts/alertmanager.yml');
  const named = [...text.matchAll(/"(ThreadPool|PoolwatchAgent)\(?([\w|]+)\)?"/g)].flatMap(
    ([, start, ends]) => ends!.split('|').map((end) => start + end),
  );
  const labels = [...text.matchAll(/(?:group_by|equal): (.+)/g)].flatMap(
    ([, names]) => parse(names!) as string[],
  );
  assert(named.length > 0 && labels.length > 0);
  assert.deepEqual(
    named.filter((name) => !alertNames.includes(name)),
    [],
  );
  assert.deepEqual(
    labels.filter((label) => !BREAKER_PROCESS.includes(label)),
    [],
  );
});
