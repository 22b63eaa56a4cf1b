// Warnings name one process, so that `for` means that the same one stayed in trouble, and
// Alertmanager groups them. The only page is for a pool as a whole.

import * as q from '../promql.ts';
import { throttled } from '../queries/cpu.ts';
import { recentEvents } from '../queries/events.ts';
import { overridden, refusesLayers } from '../queries/policy.ts';
import * as pool from '../queries/pool.ts';
import * as trouble from '../queries/trouble.ts';
import { threshold } from '../thresholds.ts';
import { COUNT, HERE, type Rule, SHARE, THE_POOL } from './rule.ts';

const REJECTIONS = 'process_reason:threadpool_rejected_tasks:increase5m';
const SUBMITTED = 'pool:threadpool_submitted_tasks:rate5m';
const FAILING = 'pool:threadpool_failing_instances:ratio';

/** The pool behind a probe drops what is left in its queue when it stops. */
const droppedAtEnd = q.unlessOn(q.PROCESS, `${REJECTIONS}{reason="dropped"}`, pool.reportAge);

export const poolRules: Rule[] = [
  { record: REJECTIONS, expr: recentEvents('threadpool_rejected_tasks_total') },
  { record: SUBMITTED, expr: q.sum(pool.submitted, q.POOL) },
  {
    record: FAILING,
    expr: q.binary('/', pool.instanceCount(trouble.failing), pool.instanceCount(pool.reportAge)),
    window: '2m',
  },
  {
    alert: 'ThreadPoolFailing',
    expr: q.binary('>=', FAILING, threshold('failing_share')),
    // Longer than the window above, so that one burst pages nobody.
    for: '3m',
    severity: 'critical',
    summary: 'A pool is not doing its work on many of its instances.',
    description: `${THE_POOL} is losing tasks, stalled or frozen on ${SHARE} of its instances.`,
  },
  {
    alert: 'ThreadPoolOverload',
    expr: trouble.overloaded,
    for: '2m',
    severity: 'warning',
    summary: "A pool's queue is nearly full.",
    description: `${HERE} has filled ${SHARE} of its queue.`,
  },
  {
    alert: 'ThreadPoolSaturated',
    expr: trouble.saturated,
    window: '2m',
    for: '5m',
    severity: 'warning',
    summary: 'A pool has few threads to spare.',
    description: `${HERE} keeps ${SHARE} of its max_threads busy.`,
  },
  {
    alert: 'ThreadPoolSlowTasks',
    expr: trouble.slow('run'),
    for: '5m',
    severity: 'warning',
    summary: 'Tasks run for longer than the latency objective.',
    description: `${HERE} runs ${SHARE} of its tasks for longer than its latency_objective.`,
  },
  {
    alert: 'ThreadPoolSlowWaits',
    expr: trouble.slow('wait'),
    for: '5m',
    severity: 'warning',
    summary: 'Tasks wait for longer than the latency objective.',
    description: `${HERE} keeps ${SHARE} of its tasks waiting for longer than its latency_objective.`,
  },
  {
    alert: 'ThreadPoolRejecting',
    expr: q.binary('unless', REJECTIONS + pool.LOST, droppedAtEnd),
    severity: 'warning',
    summary: 'A pool is rejecting work.',
    description: `${HERE} has just rejected ${COUNT} tasks ({{ $labels.reason }}).`,
  },
  {
    alert: 'ThreadPoolCallerRuns',
    expr: REJECTIONS + pool.CALLER_RUNS,
    severity: 'info',
    summary: 'A full pool is making callers run their own tasks.',
    description: `${HERE} has just left ${COUNT} tasks to their callers.`,
  },
  {
    alert: 'ThreadPoolStuckTasks',
    expr: trouble.stuck,
    for: '1m',
    severity: 'warning',
    summary: 'Tasks have been running for too long.',
    description: `${HERE} has ${COUNT} tasks that have run for longer than its stuck_after.`,
  },
  {
    alert: 'ThreadPoolStalled',
    expr: trouble.stalled,
    window: '2m',
    for: '1m',
    severity: 'warning',
    summary: 'Work is waiting, and nothing completes.',
    description: `${HERE} completes nothing, and a task has waited for {{ $value | humanizeDuration }}.`,
  },
  {
    alert: 'ThreadPoolThreadLocalLeak',
    expr: recentEvents('threadpool_thread_local_leaks_total'),
    severity: 'warning',
    summary: 'Tasks leave a thread-local value behind.',
    description: `${HERE} has just had {{ $labels.name }} left set by ${COUNT} tasks.`,
  },
  {
    alert: 'ThreadPoolThreadStartFailures',
    expr: recentEvents('threadpool_thread_start_failures_total'),
    severity: 'warning',
    summary: 'The system refuses to start threads.',
    description: `${HERE} has just failed to start a thread ${COUNT} times.`,
  },
  {
    alert: 'ThreadPoolCpuThrottled',
    expr: q.above(throttled, threshold('throttled_rate')),
    for: '10m',
    severity: 'info',
    summary: "A process's CPU quota is holding its threads back.",
    description:
      '{{ $labels.application }} on {{ $labels.instance }} is throttled for {{ $value | humanize }} seconds a second.',
  },
  {
    alert: 'ThreadPoolIdle',
    expr: q.andOn(
      q.POOL,
      q.above(`quantile_over_time(0.1, ${SUBMITTED}[1d])`, threshold('busy_rate')),
      q.andOn(q.POOL, q.binary('==', SUBMITTED, 0), pool.reporting),
    ),
    for: '10m',
    severity: 'warning',
    summary: 'A pool that is always busy gets no work.',
    description: `${THE_POOL} gets no tasks. It usually gets at least {{ $value | humanize }} a second.`,
  },
  {
    alert: 'ThreadPoolNotReporting',
    expr: pool.stale,
    for: '1m',
    severity: 'warning',
    summary: 'A process is connected, but has stopped reporting.',
    description: `${HERE} last reported {{ $value | humanizeDuration }} ago.`,
  },
  {
    alert: 'ThreadPoolSettingsRefused',
    expr: refusesLayers,
    for: '5m',
    severity: 'warning',
    summary: 'A pool is not using settings that it was given.',
    description: `${HERE} leaves out ${COUNT} layers of settings.`,
  },
  {
    alert: 'ThreadPoolOverrideForgotten',
    expr: overridden,
    for: '24h',
    severity: 'info',
    summary: 'A manual override has been in force for long.',
    description: `${HERE} has an override that hides the policy, and that new instances lack.`,
  },
  {
    alert: 'ThreadPoolUnreported',
    expr: recentEvents('threadpool_unreported_pools_total'),
    severity: 'warning',
    summary: 'A process has too many pool names to report them all.',
    description: `{{ $labels.application }} on {{ $labels.instance }} has just left ${COUNT} pools unreported.`,
  },
];
