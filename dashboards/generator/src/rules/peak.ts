// Breakers, limits, degradation and autotune. Each is doing its job when it acts, so none pages.

import * as q from '../promql.ts';
import * as breaker from '../queries/breaker.ts';
import { degraded } from '../queries/degradation.ts';
import { recentEvents } from '../queries/events.ts';
import * as pool from '../queries/pool.ts';
import { threshold } from '../thresholds.ts';
import { COUNT, HERE, type Rule, SHARE } from './rule.ts';

const WHERE = '{{ $labels.application }} on {{ $labels.instance }}';
const THE_BREAKER = `Breaker {{ $labels.breaker }} of ${WHERE}`;

const steps = (outcome: string) =>
  q.sumWithout('outcome', `increase(threadpool_autotune_steps_total{outcome="${outcome}"}[30m])`);

export const peakRules: Rule[] = [
  {
    alert: 'ThreadPoolBreakerOpen',
    expr: breaker.open,
    window: '2m',
    for: '1m',
    severity: 'warning',
    summary: 'A circuit breaker stays open.',
    description: `${THE_BREAKER} refuses calls, since its trials keep failing.`,
  },
  {
    alert: 'ThreadPoolBreakerCallsFailing',
    expr: q.unlessOn(
      breaker.BREAKER_PROCESS,
      q.above(q.ratio(breaker.failedShare), threshold('failed_call_share')),
      breaker.inState('forced_open'),
    ),
    window: '2m',
    for: '5m',
    severity: 'warning',
    summary: 'Many calls through a circuit breaker fail.',
    description: `${THE_BREAKER} gets no result for ${SHARE} of its calls.`,
  },
  {
    alert: 'ThreadPoolBreakerFallbacksFailing',
    expr: recentEvents(breaker.FAILED_FALLBACKS),
    severity: 'warning',
    summary: "A circuit breaker's fallback fails too.",
    description: `${THE_BREAKER} has just left ${COUNT} callers with no answer at all.`,
  },
  {
    alert: 'ThreadPoolBreakerAbandonedCalls',
    expr: q.above(q.ratio(breaker.abandonedShare), threshold('abandoned_share')),
    for: '2m',
    severity: 'warning',
    summary: 'Calls that have timed out still hold many workers.',
    description: `${HERE} spends ${SHARE} of its max_threads on calls that nobody waits for.`,
  },
  {
    alert: 'ThreadPoolBreakerForced',
    expr: breaker.forced,
    for: '1h',
    severity: 'warning',
    summary: 'A circuit breaker has been left forced.',
    description: `${THE_BREAKER} is still {{ $labels.state }}, whatever its upstream does.`,
  },
  {
    alert: 'ThreadPoolBreakerOverrideForgotten',
    expr: breaker.overridden,
    for: '24h',
    severity: 'info',
    summary: "A circuit breaker's manual override has been in force for long.",
    description: `${THE_BREAKER} has an override that hides the policy, and that new instances lack.`,
  },
  {
    alert: 'ThreadPoolRateLimited',
    expr: q.above(q.ratio(pool.limitedShare), threshold('limited_share')),
    window: '2m',
    for: '10m',
    severity: 'warning',
    summary: 'A rate limit keeps refusing work.',
    description: `${HERE} refuses ${SHARE} of its tasks for being over a rate limit.`,
  },
  {
    alert: 'ThreadPoolDegraded',
    expr: degraded,
    for: '5m',
    severity: 'warning',
    summary: 'An application stays degraded.',
    description: `${WHERE} is at degradation level ${COUNT}.`,
  },
  {
    alert: 'ThreadPoolAutotuneReverting',
    expr: q.binary(
      'and',
      q.above(steps('reverted'), threshold('reverted_steps')),
      q.above(steps('reverted'), steps('kept')),
      pool.autotuned,
    ),
    severity: 'info',
    summary: 'Autotune takes back most of its steps.',
    description: `${HERE} has had ${COUNT} steps of autotune reverted in half an hour.`,
  },
];
