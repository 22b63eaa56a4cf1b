import { graph } from '../../grafana/charts.ts';
import { PER_SECOND, SHARE } from '../../grafana/panel.ts';
import * as q from '../../promql.ts';
import * as pool from '../../queries/pool.ts';
import { THRESHOLDS } from '../../thresholds.ts';

/** Peaks of different processes come at different times, so they are never added up. */
const levels = (level: q.Fraction, peak: q.Fraction) => ({
  lines: { 'All processes': q.pooledRatio(level), 'Worst process': q.max(q.ratio(level)) },
  limits: { 'Peak of any process': q.max(q.ratio(peak)) },
});

export const fullness = [
  graph({
    title: 'Water level',
    description:
      'Active threads as a share of max_threads. The peak covers the minute before, so it shows ' +
      'a burst between scrapes, and can pass 100% just after max_threads is lowered.',
    empty: 'This pool does not say how many threads it may have',
    unit: SHARE,
    warnAbove: THRESHOLDS.water_level,
    ...levels(pool.waterLevel, pool.peakWaterLevel),
  }),
  graph({
    title: 'Queue against capacity',
    description: 'Waiting tasks as a share of queue_capacity. The peak covers the minute before.',
    empty: 'The capacity is 0 (direct hand-off) or unknown',
    unit: SHARE,
    warnAbove: THRESHOLDS.queue_fill,
    ...levels(pool.queueFill, pool.peakQueueFill),
  }),
  graph({
    title: 'Oldest waiting task',
    description: 'How long the task at the head of the slowest queue has waited.',
    unit: 's',
    lines: { Age: q.max(pool.oldestQueued) },
  }),
  graph({
    title: 'Threads',
    description:
      'Summed over the processes that are reporting. A line is left out unless all of them have it.',
    unit: 'short',
    lines: {
      Active: pool.completeSum('threadpool_active_threads'),
      Started: pool.completeSum('threadpool_threads'),
    },
    limits: {
      core_threads: pool.completeSum('threadpool_core_threads'),
      max_threads: pool.completeSum('threadpool_max_threads'),
    },
  }),
  graph({
    title: 'Backlog',
    description: 'Waiting tasks. The peak covers the minute before.',
    unit: 'short',
    lines: { 'All processes': q.sum(pool.queued) },
    limits: { 'Peak of any process': q.max(pool.peakQueued) },
  }),
];

const TOP_TAGS =
  "The ten highest tags. '(other)' stands for those that have no series of their own.";
export const byTag = (title: string, what: string, counter: string, unit = PER_SECOND) =>
  graph({
    title,
    description: `${what} ${TOP_TAGS}`,
    empty: 'None, or the tasks have no tags',
    unit,
    lines: { '{{tag}}': q.top(10, q.above(q.sum(q.rate(counter), ['tag']), 0)) },
    ranked: true,
  });

export const REJECTED_BY_TAG = 'threadpool_tag_tasks_total{outcome="rejected"}';

export const traffic = [
  graph({
    title: 'Throughput',
    description: 'Where more is offered than completed, the rest is queued or rejected.',
    unit: PER_SECOND,
    lines: {
      Offered: q.sum(pool.current(pool.submitted)),
      Completed: q.sum(pool.current(pool.completed())),
      'Of which failed': q.sum(pool.current(pool.errorShare.part)),
    },
  }),
  graph({
    title: 'Rejections by reason',
    description: 'Tasks that no worker ran. A caller_runs task was run by its submitter instead.',
    unit: PER_SECOND,
    lines: { '{{reason}}': q.sum(q.rate('threadpool_rejected_tasks_total'), ['reason']) },
  }),
  byTag('Rejections by tag', 'Whose tasks are rejected, by a rate limit too.', REJECTED_BY_TAG),
  byTag(
    'Busy threads by tag',
    'Whose tasks take up the pool.',
    'threadpool_tag_busy_seconds_total',
    'short',
  ),
];
