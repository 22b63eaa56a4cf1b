// A small fleet of real agents and services, one for each thing that can go wrong, under real
// Prometheus servers and Alertmanagers whose durations are shortened.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { basename, join } from 'node:path';
import type { Writable } from 'node:stream';
import { promisify } from 'node:util';
import { shortened, startAlertmanager } from './alertmanager.ts';
import { read, ruleFiles, temporaryDirectory } from './files.ts';
import { eventually, start } from './programs.ts';
import { type LabelSet, NATIVE_HISTOGRAMS, Prometheus } from './prometheus.ts';

const program = (name: string) => process.env[name] ?? assert.fail(`ctest sets ${name}`);

/** One has no share for the agent, and one is past the pool's bounds. */
const FAULTY_ENTRIES = `pools:
  - {application: slow, pool: settle, total_threads: 8, shares: {elsewhere: 1}}
  - {application: slow, pool: settle, max_threads: 500}`;

const FOR_THE_PEAK = `pools:
  - {application: tuned, pool: settle, autotune: true}
presets:
  peak:
    pools: [{application: limited, pool: settle, rate_limit: 20/s, tag_rate_limit: 1000/s}]
schedules:
  - {name: always, zone: UTC, times: [00:00-12:00, 12:00-00:00], presets: peak}`;

async function startAgent(labels: LabelSet, ...flags: string[]) {
  const state = temporaryDirectory();
  const env = { POOLWATCH_SOCKET: join(state, 'agent.sock'), POOLWATCH_STATE_DIR: state };
  const ports = ['--metrics-listen', '127.0.0.1:0', '--control-listen', '127.0.0.1:0'];
  const { child } = start(program('POOLWATCH_PROGRAM'), ['agent', ...ports, ...flags], env);
  const endpoints = await eventually(() => readFileSync(join(state, 'endpoints.json'), 'utf8'));
  const client = (path: string, application: string, args: string[] = []) =>
    start(program(path), args, { ...env, POOLWATCH_APPLICATION: application }).child;
  return {
    child,
    socket: env.POOLWATCH_SOCKET,
    target: { targets: [(JSON.parse(endpoints) as { metrics: string }).metrics], labels },
    command: (...args: string[]) =>
      promisify(execFile)(program('POOLWATCH_PROGRAM'), args, { env }),
    takeout: (application: string, scenario: string, rate: number) =>
      client('TAKEOUT', application, ['--scenario', scenario, `--rate=${rate}`, '--duration=240']),
    scripted: (application: string) => client('SCRIPTED_CLIENT', application).stdin!,
  };
}

/** A Prometheus and its Alertmanager, once every target is up. */
async function startMonitor(targets: object[], ...flags: string[]) {
  const { address, notifications } = await startAlertmanager();
  const directory = temporaryDirectory();
  for (const path of ruleFiles)
    writeFileSync(join(directory, basename(path)), shortened(read(path)));
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [join(directory, '*.yml')],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [address] }] }] },
    scrape_configs: [{ job_name: 'pods', static_configs: targets }],
  };
  const prometheus = await Prometheus.start(config, { flags });
  const sees = (query: string, count = 1) =>
    eventually(async () => assert.equal((await prometheus.instant(query)).length, count, query));
  await sees('up == 1', targets.length);
  return { prometheus, notifications, sees };
}

export type Monitor = Awaited<ReturnType<typeof startMonitor>>;

/** Of four upstreams one is down, one fails a call in four, one hangs, and one is well. */
function callUpstreams(application: Writable) {
  const names = ['down', 'flaky', 'hung', 'well'];
  for (const name of names) application.write(`create ${name} 8 10\nguard ${name} ${name}\n`);
  application.write('provoke hung 5 hang\n');
  const round =
    'provoke down 4 hopeless\nprovoke flaky 3 ok\nprovoke flaky 1 fail\nprovoke well 4 ok\n';
  // The last round may find the application gone.
  application.on('error', () => {});
  setInterval(() => application.write(round), 250).unref();
}

export async function startFleet() {
  const pod = (instance: string, region: string, namespace = 'prod', ...flags: string[]) =>
    startAgent({ cluster: 'main', namespace, region, instance }, ...flags);
  const policy = (text: string) => {
    const file = join(temporaryDirectory(), 'policy.yaml');
    writeFileSync(file, text);
    return ['--policy', file];
  };
  const agents = await Promise.all([
    pod('pod-1', 'north', 'prod', ...policy('pools: []')),
    pod('pod-2', 'north', 'prod', ...policy('pools: [{pool: settle}]')),
    pod('pod-3', 'north', 'prod', ...policy(FAULTY_ENTRIES)),
    pod('pod-4', 'south'),
    pod('pod-5', 'south'),
    pod('pod-6', 'north', 'staging'),
    pod('pod-7', 'north', 'prod', ...policy(FOR_THE_PEAK)),
    pod('crowded', 'north', 'tools', '--max-pools', '1'),
    pod('doomed', 'north', 'tools'),
    startAgent({ job: 'hosts', instance: 'host-1' }),
    startAgent({ job: 'renamed', instance: 'host-2' }, '--metric-prefix', 'cps_threadpool'),
  ]);
  const [one, two, three, four, five, staging, seven, crowded, doomed, host, renamed] = agents;
  const targets = agents.map((agent) => agent.target);
  const [classic, native] = await Promise.all([
    startMonitor(targets),
    startMonitor(targets, NATIVE_HISTOGRAMS),
  ]);

  // One instance in five is too few for a page, which would inhibit the warning.
  one.takeout('overload', 'overload', 50);
  for (const agent of [two, three, four, five]) agent.takeout('overload', 'healthy', 2);
  two.takeout('stuck', 'stuck', 10);
  three.takeout('slow', 'slow', 20);
  four.takeout('leak', 'leak', 5);
  five.takeout('healthy', 'healthy', 50);
  const replaced = five.takeout('healthy', 'healthy', 2);
  staging.takeout('overload', 'healthy', 2);
  host.takeout('overload', 'healthy', 2);
  renamed.takeout('healthy', 'healthy', 2);
  const frozen = two.takeout('frozen', 'healthy', 2);
  three.scripted('stalled').write('create "jobs" 2 10\nhold "jobs" 5 "batch"\n');
  four.scripted('idle').write('create "hand-off" 2 0\n');
  // All of it happens before the first scrape, and the counters never move again.
  five.scripted('burst').write('create "burst" 1 0\nhold "burst" 50 "flood"\nrelease\n');
  const wasteful = crowded.scripted('wasteful');
  wasteful.write('create "first" 1 1\n');
  seven.takeout('limited', 'healthy', 50);
  seven.takeout('degraded', 'healthy', 5);
  seven.takeout('tuned', 'healthy', 20);
  callUpstreams(seven.scripted('errands'));
  for (const { sees } of [classic, native]) {
    await sees('threadpool_max_threads{application=~"frozen|wasteful|healthy|leak"} offset 2s', 5);
    await sees('threadpool_max_threads{instance="pod-7"} offset 2s', 7);
  }

  frozen.kill('SIGSTOP');
  doomed.child.kill('SIGKILL');
  replaced.kill('SIGTERM');
  five.takeout('healthy', 'healthy', 2);
  wasteful.write('many 1030 0\n');
  await once(connect(crowded.socket).end('this is not a frame').resume(), 'close');
  await four.command('resize', 'settle', '--application', 'leak', '--max', '16');
  await seven.command('breaker', 'well', '--timeout', '5s');
  await seven.command('degrade', '2', '--application', 'degraded');
  await seven.command(
    'forecast',
    'settle',
    '--application',
    'limited',
    '--rate',
    '80',
    '--for',
    '10m',
  );
  return { classic, native };
}
