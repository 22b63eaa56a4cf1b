import * as q from '../promql.ts';
import { uptime } from './agent.ts';

/** The range bridges failed scrapes and an agent's restart, where a bare offset finds nothing. */
const earlier = (series: string) => `last_over_time(${series}[1h] offset 5m)`;

/** Agents whose new series hold new events. Any other agent is itself new to this Prometheus. */
const followed = q.either(earlier('poolwatch_agent_build_info'), q.binary('<', uptime, 300));

/**
 * A counter's events of the last five minutes, where there were any. increase() alone misses what
 * happens before a series' first scrape, and a process that has just started is the likeliest to
 * be overwhelmed.
 */
export const recentEvents = (counter: string) =>
  q.above(
    q.either(
      q.binary('>=', q.binary('-', counter, earlier(counter)), 0),
      q.andOn(q.AGENT, counter, followed),
      `increase(${counter}[5m])`,
    ),
    0,
  );
