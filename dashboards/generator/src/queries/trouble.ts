// What can be wrong with a pool. The alerts and the boards' status share these conditions.

import * as q from '../promql.ts';
import { threshold } from '../thresholds.ts';
import * as breaker from './breaker.ts';
import { degraded } from './degradation.ts';
import { type Phase, slowShare } from './latency.ts';
import * as pool from './pool.ts';

export const overloaded = q.above(q.ratio(pool.queueFill), threshold('queue_fill'));
export const saturated = q.above(q.ratio(pool.waterLevel), threshold('water_level'));
export const slow = (phase: Phase) => q.above(q.ratio(slowShare(phase)), threshold('slow_share'));
export const stuck = q.above(pool.stuckTasks, 0);

/** stuck_after says how long this pool's tasks may take, so a pool of long jobs is not stalled. */
export const stalled = q.binary(
  'and',
  q.above(pool.oldestQueued, 'threadpool_stuck_after_seconds'),
  q.binary('==', pool.completed(), 0),
);

export const failing = q.either(
  pool.whileLive(q.above(q.ratio(pool.lostShare), threshold('lost_share')), q.PROCESS),
  stalled,
  pool.stale,
);

/** Worst first. */
export const STATES = q.ranked([
  { name: 'Stalled', color: 'red', when: stalled, advice: 'Add threads, then find what hangs' },
  {
    name: 'Rejecting',
    color: 'red',
    when: q.above(pool.rejected(pool.LOST), 0),
    advice: 'If run time is normal, raise max_threads',
  },
  { name: 'Not reporting', color: 'red', when: pool.stale, advice: 'See if the process is frozen' },
  {
    name: 'Breaker open',
    color: 'orange',
    when: breaker.inState('open|half_open|forced_open'),
    advice: 'See the Breakers board',
  },
  {
    name: 'Stuck tasks',
    color: 'orange',
    when: stuck,
    advice: 'Find the call that has no timeout',
  },
  {
    name: 'Queue filling',
    color: 'orange',
    when: overloaded,
    advice: 'Raise max_threads before it overflows',
  },
  {
    name: 'Caller runs',
    color: 'orange',
    when: q.above(pool.rejected(pool.CALLER_RUNS), 0),
    advice: 'Callers are slowed: raise max_threads',
  },
  { name: 'Slow tasks', color: 'orange', when: slow('run'), advice: 'Check what the tasks call' },
  { name: 'Long waits', color: 'orange', when: slow('wait'), advice: 'Raise max_threads' },
  { name: 'Saturated', color: 'yellow', when: saturated, advice: 'Add threads or instances soon' },
  {
    name: 'Rate limited',
    color: 'yellow',
    when: q.above(pool.rejected(pool.LIMITED), 0),
    advice: 'See whose tasks, and whether the limit is still right',
  },
  {
    name: 'Degraded',
    color: 'yellow',
    when: q.andOn(q.OS_PROCESS, pool.reportAge, degraded),
    advice: 'Ask poolwatch degrade why',
  },
  {
    name: 'Leaking',
    color: 'yellow',
    when: q.above(pool.leaks, 0),
    advice: 'See the thread-local leaks below',
  },
  { name: 'OK', color: 'green', when: pool.reportAge, advice: 'Nothing to do' },
]);

/** The rank of the worst state that a live process is in. */
export const status = (by: q.Labels = []) =>
  q.max(pool.whileLive(q.worst(STATES, q.PROCESS), q.PROCESS), by);
