// The tables and marks that boards share.

import { rowLink } from '../grafana/board.ts';
import { PER_SECOND, SHARE } from '../grafana/panel.ts';
import { type Column, table } from '../grafana/table.ts';
import * as q from '../promql.ts';
import { slowShare } from '../queries/latency.ts';
import * as pool from '../queries/pool.ts';
import { STATES, status } from '../queries/trouble.ts';
import { THRESHOLDS } from '../thresholds.ts';

const rejections = (reasons: string, by: q.Labels) =>
  q.sum(pool.current(pool.rejected(reasons)), by);

/** The figures that tell a pool's health, over all processes that share the labels `by`. */
export const vitals = (by: q.Labels = []) =>
  ({
    Status: { query: status(by), unit: 'none', names: STATES },
    'Water level': {
      query: q.pooledRatio(pool.waterLevel, by),
      unit: SHARE,
      warnAbove: THRESHOLDS.water_level,
    },
    'Fullest queue': {
      query: q.max(q.ratio(pool.queueFill), by),
      unit: SHARE,
      warnAbove: THRESHOLDS.queue_fill,
    },
    Offered: { query: q.sum(pool.current(pool.submitted), by), unit: PER_SECOND },
    Rejected: { query: rejections(pool.NOT_LIMITED, by), unit: PER_SECOND, warnAbove: 0 },
    Limited: { query: rejections(pool.LIMITED, by), unit: PER_SECOND },
    'Slow waits': {
      query: q.pooledRatio(slowShare('wait'), by),
      unit: SHARE,
      warnAbove: THRESHOLDS.slow_share,
    },
    'Slow runs': {
      query: q.pooledRatio(slowShare('run'), by),
      unit: SHARE,
      warnAbove: THRESHOLDS.slow_share,
    },
    Stuck: { query: q.sum(pool.stuckTasks, by), unit: 'short', warnAbove: 0 },
  }) satisfies Record<string, Column>;

/** The share of instances whose status is not OK. One bad pod and a bad fleet need different cures. */
export const affected = (by: q.Labels = []): Column => ({
  query: q.avg(q.binary('> bool', status([...by, 'instance']), 0), by),
  unit: SHARE,
  warnAbove: 0,
});

/** An ended pool's counters stay for ten minutes, and would leave a row that is half blank. */
export const liveRows = (by: q.Labels, columns: Record<string, Column>) =>
  Object.fromEntries(
    Object.entries(columns).map(([heading, column]) => [
      heading,
      { ...column, query: pool.whileLive(column.query, by) },
    ]),
  );

export const overrideColumn = (query: string): Column => ({
  query,
  unit: 'none',
  names: [
    { rank: 1, name: 'In force', color: 'purple' },
    { rank: 0, name: 'None', color: '#6e7079' },
  ],
});

export function changeMarks(counter: string, subject: 'pool' | 'breaker') {
  const tags = ['application', subject, 'source'];
  // increase() needs two samples in its range, and would draw one change as a wide band.
  const changed = q.above(counter, `${counter} offset $__interval`);
  return {
    name: 'Settings changed',
    query: q.count(changed, tags),
    text: 'Source: {{source}}',
    tags,
  };
}

export const busiestFirst = (by: q.Labels) =>
  q.either(q.pooledRatio(pool.waterLevel, by), q.binary('*', q.group(pool.reportAge, by), 0));

/** Names first: they are what the eye looks for. */
export const POOL_ROWS = ['application', 'pool', 'namespace', 'cluster', 'job'];
export const POOL_LINK = rowLink('pool', 'pool', q.POOL);

const firing = (matcher: string) =>
  `ALERTS{alertstate="firing", alertname=~"ThreadPool.+|Poolwatch.+", ${matcher}}`;

const SEVERITIES = [
  { rank: 3, name: 'critical', color: 'red' },
  { rank: 2, name: 'warning', color: 'orange' },
  { rank: 1, name: 'info', color: 'blue' },
].map((severity) => ({ ...severity, when: firing(`severity="${severity.name}"`) }));

const ALERT_ROWS = ['alertname', ...POOL_ROWS];

export const firingAlerts = table({
  title: 'Firing alerts',
  description:
    "From poolwatch's rules, if this Prometheus loads them. The runbook has an entry for each name. " +
    'An alert on a pool as a whole has no count of instances.',
  empty: 'No alert is firing, or the rules are not loaded',
  rows: ALERT_ROWS,
  columns: {
    Severity: { query: q.worst(SEVERITIES, ALERT_ROWS), unit: 'none', names: SEVERITIES },
    Instances: {
      query: q.count(q.group(firing('instance!=""'), [...ALERT_ROWS, 'instance']), ALERT_ROWS),
      unit: 'short',
    },
  },
  link: POOL_LINK,
});
