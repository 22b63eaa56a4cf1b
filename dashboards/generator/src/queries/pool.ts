// What a pool is doing. Unless it takes `by`, a query has one series for each pool of each process.

import * as q from '../promql.ts';
import { threshold } from '../thresholds.ts';

/** Exists for every live pool, and for no other: an ended one keeps only its counters. */
export const reportAge = 'threadpool_report_age_seconds';
export const stale = q.above(reportAge, threshold('stale_seconds'));

/** The agent serves a frozen process's last report, which says nothing of the present. */
export const current = (expr: string) => q.unlessOn(q.PROCESS, expr, stale);
export const reporting = current(reportAge);
export const ofItsProcesses = (expr: string) => q.andOn(q.OS_PROCESS, expr, reporting);
export const whileLive = (expr: string, by: q.Labels) => q.andOn(by, expr, reportAge);

/** Absent unless every process has the gauge: a probe may not, and part of a sum would mislead. */
export const completeSum = (gauge: string) =>
  q.binary('and', q.sum(current(gauge)), q.binary('==', q.count(gauge), q.count(reportAge)));

/** A peak covers a minute, and a wide graph's step is longer. */
const peak = (gauge: string) => current(q.either(`max_over_time(${gauge}[$__interval])`, gauge));

/** The mean over the window. Unlike the gauge of active threads, it misses nothing between scrapes. */
export const activeThreads = current(q.rate('threadpool_busy_seconds_total'));
export const waterLevel = { part: activeThreads, whole: 'threadpool_max_threads' };
export const peakWaterLevel = { ...waterLevel, part: peak('threadpool_active_threads_peak') };

export const queued = current('threadpool_queue_size');
export const peakQueued = peak('threadpool_queue_size_peak');
export const queueFill = { part: queued, whole: 'threadpool_queue_capacity' };
export const peakQueueFill = { ...queueFill, part: peakQueued };

export const oldestQueued = current('threadpool_oldest_queued_task_seconds');
export const stuckTasks = current('threadpool_stuck_tasks');

export const submitted = q.rate('threadpool_submitted_tasks_total');
export const completed = (matchers = '') =>
  q.sumWithout('outcome', q.rate(`threadpool_completed_tasks_total${matchers}`));
export const errorShare = { part: completed('{outcome="error"}'), whole: completed() };

/** A limit refuses tasks on purpose, and more threads would not admit one more. */
const LIMITS = 'rate_limited|tag_rate_limited';
export const LIMITED = `{reason=~"${LIMITS}"}`;
export const NOT_LIMITED = `{reason!~"${LIMITS}"}`;
/** The caller ran a `caller_runs` task, and every orderly stop may refuse some for `shutdown`. */
export const LOST = `{reason!~"caller_runs|shutdown|${LIMITS}"}`;
export const CALLER_RUNS = '{reason="caller_runs"}';
export const rejected = (matchers = '') =>
  q.sumWithout('reason', q.rate(`threadpool_rejected_tasks_total${matchers}`));
export const limitedShare = { part: rejected(LIMITED), whole: submitted };
/** A probe has no limits to count. */
export const admitted = q.either(q.binary('-', submitted, rejected(LIMITED)), submitted);
/** A flood that a limit turns away must not hide the loss of the rest. */
export const lostShare = { part: rejected(LOST), whole: admitted };

export const whileLimited = (expr: string) =>
  q.binary(
    'and',
    expr,
    current(q.either('threadpool_rate_limit_per_second', 'threadpool_tag_rate_limit_per_second')),
  );
export const forecast = current('threadpool_forecast_tasks_per_second');
export const autotuned = current('threadpool_autotune_threads');

export const leaks = q.rate('threadpool_thread_local_leaks_total');

export const instanceCount = (processes: string) =>
  q.count(q.group(processes, q.POOL_INSTANCE), q.POOL);
