// Every use of the two histograms.

import * as q from '../promql';

export type Phase = 'wait' | 'run';

const HISTOGRAM = { wait: 'threadpool_task_wait_seconds', run: 'threadpool_task_duration_seconds' };

const tasks = (phase: Phase) => q.rate(`${HISTOGRAM[phase]}_count`);

export const buckets = (phase: Phase) => q.sum(q.rate(`${HISTOGRAM[phase]}_bucket`), ['le']);

/** The comparison drops the NaN of an idle pool. */
export const quantile = (phase: Phase, rank: number) =>
  q.binary('>=', q.call('histogram_quantile', rank, buckets(phase)), 0);

export const mean = (phase: Phase) =>
  q.pooledRatio({ part: q.rate(`${HISTOGRAM[phase]}_sum`), whole: tasks(phase) });

/** Exact, where a quantile from buckets can be out by a factor of two. */
export const slowShare = (phase: Phase): q.Fraction => ({
  part: q.sumWithout('phase', q.rate(`threadpool_slow_tasks_total{phase="${phase}"}`)),
  whole: tasks(phase),
});
