import { graph } from '../../grafana/charts.ts';
import { PER_SECOND, SHARE } from '../../grafana/panel.ts';
import * as q from '../../promql.ts';
import * as pool from '../../queries/pool.ts';
import { byTag } from './load.ts';

export const stuck = [
  graph({
    title: 'Stuck tasks',
    description: 'Tasks that have been running for longer than stuck_after. Each holds a thread.',
    unit: 'short',
    lines: { Stuck: q.sum(pool.stuckTasks) },
  }),
  graph({
    title: 'Oldest running task',
    description: 'A line that climbs steadily is one task that does not end.',
    unit: 's',
    lines: { Age: q.max(pool.current('threadpool_oldest_running_task_seconds')) },
    limits: { stuck_after: q.min('threadpool_stuck_after_seconds') },
  }),
  graph({
    title: 'Failed tasks',
    description: 'The share of completed tasks that threw, or marked themselves as failed.',
    empty: 'No task was completed',
    unit: SHARE,
    lines: { Failed: q.pooledRatio(pool.errorShare) },
  }),
  graph({
    title: 'Thread start failures',
    description: 'Threads that the system refused. Raising max_threads will not help.',
    empty: 'A probe starts no threads',
    unit: PER_SECOND,
    lines: { Failures: q.sum(q.rate('threadpool_thread_start_failures_total')) },
  }),
];

export const leaks = [
  graph({
    title: 'Leaks by name',
    description: 'Tasks that left a watched thread-local set, where the next task will find it.',
    empty: 'No thread-local is watched',
    unit: PER_SECOND,
    lines: { '{{name}}': q.sum(pool.leaks, ['name']) },
  }),
  graph({
    title: 'Retained memory',
    description: 'What the watched thread-locals hold between tasks.',
    empty: 'No watched thread-local has a size function',
    unit: 'bytes',
    lines: { '{{name}}': q.sum(pool.current('threadpool_thread_local_retained_bytes'), ['name']) },
  }),
  byTag('Leaks by tag', 'Whose tasks leak.', 'threadpool_tag_thread_local_leaks_total'),
];
