// Every use of the two histograms. Of each process, Prometheus has the native histogram, the classic
// series, or both. Where it has both, only the native one counts.

import * as q from '../promql.ts';

export type Phase = 'wait' | 'run';

const HISTOGRAM = { wait: 'threadpool_task_wait_seconds', run: 'threadpool_task_duration_seconds' };

const native = (phase: Phase) => q.rate(HISTOGRAM[phase]);
const classic = (phase: Phase, part: string) => q.rate(`${HISTOGRAM[phase]}_${part}`);

/** Both sides have the same labels, so a process is taken once. */
const total = (phase: Phase, part: 'count' | 'sum') =>
  q.either(q.call(`histogram_${part}`, native(phase)), classic(phase, part));

/** The comparison drops the NaN of an idle pool. */
const estimate = (rank: number, histogram: string) =>
  q.binary('>=', q.call('histogram_quantile', rank, histogram), 0);

/**
 * PromQL cannot add classic buckets to a native histogram. So there is a series for each form that
 * has tasks, and the label `buckets` says which.
 */
export function quantile(phase: Phase, rank: number) {
  const onlyClassic = q.binary('unless ignoring (le)', classic(phase, 'bucket'), native(phase));
  return q.either(
    q.labelled('buckets', 'native', estimate(rank, q.sum(native(phase)))),
    q.labelled('buckets', 'classic', estimate(rank, q.sum(onlyClassic, ['le']))),
  );
}

/** For a heatmap, which draws one form: one that has every task, or else nothing. */
export function buckets(phase: Phase) {
  const inNative = q.call('histogram_count', native(phase));
  const inClassic = classic(phase, 'count');
  const only = (these: string, others: string) => q.binary('unless', q.above(these, 0), others);
  const allNative = q.unlessOn([], q.sum(native(phase)), only(inClassic, inNative));
  const allClassic = q.unlessOn(
    [],
    q.sum(classic(phase, 'bucket'), ['le']),
    only(inNative, inClassic),
  );
  return q.binary('or on ()', allNative, allClassic);
}

export const mean = (phase: Phase) =>
  q.pooledRatio({ part: total(phase, 'sum'), whole: total(phase, 'count') });

/** Exact, where a quantile from buckets is an estimate. */
export const slowShare = (phase: Phase): q.Fraction => ({
  part: q.sumWithout('phase', q.rate(`threadpool_slow_tasks_total{phase="${phase}"}`)),
  whole: total(phase, 'count'),
});
