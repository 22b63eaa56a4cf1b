// What a circuit breaker is doing. Its `pool` label names the pool that runs its calls.

import * as q from '../promql.ts';
import { current } from './pool.ts';

/** One breaker of one application, over all its instances. */
export const BREAKER = [...q.POOL, 'breaker'];
export const BREAKER_PROCESS = [...q.PROCESS, 'breaker'];

export const inState = (states: string) =>
  current(q.binary('==', `threadpool_breaker_state{state=~"${states}"}`, 1));
/** Exists for every breaker that is reporting, and for no other. */
export const live = current('threadpool_breaker_timeout_seconds');

export const calls = (outcomes: string) =>
  q.sumWithout('outcome', q.rate(`threadpool_breaker_calls_total{outcome=~"${outcomes}"}`));
const FAILED = 'error|timeout|rejected|short_circuited';
/** An `ignored` call says nothing of the upstream. */
export const counted = calls(`ok|${FAILED}`);
export const failedShare = { part: calls(FAILED), whole: counted };

/** The state goes back and forth with each trial. A breaker that nobody calls has no trials. */
export const open = q.binary(
  'and',
  q.sumWithout('state', inState('open|half_open')),
  q.above(counted, 0),
);
export const forced = inState('forced_open|forced_closed');

export const FAILED_FALLBACKS = 'threadpool_breaker_fallbacks_total{outcome="error"}';
export const overridden = q.binary('==', 'threadpool_breaker_override_active', 1);

export const abandoned = current('threadpool_breaker_abandoned_calls');
/** For each pool: its breakers share its threads. */
export const abandonedShare = {
  part: q.sumWithout('breaker', abandoned),
  whole: 'threadpool_max_threads',
};

/** Worst first. */
export const STATES = q.ranked([
  { name: 'Open', color: 'red', when: inState('open') },
  { name: 'Half open', color: 'orange', when: inState('half_open') },
  { name: 'Forced open', color: 'purple', when: inState('forced_open') },
  { name: 'Forced closed', color: 'blue', when: inState('forced_closed') },
  { name: 'Closed', color: 'green', when: inState('closed') },
]);
