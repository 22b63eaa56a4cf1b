import { graph } from '../../grafana/charts.ts';
import { SHARE } from '../../grafana/panel.ts';
import * as q from '../../promql.ts';
import * as cpu from '../../queries/cpu.ts';
import { current, ofItsProcesses } from '../../queries/pool.ts';
import { THRESHOLDS } from '../../thresholds.ts';

const byState = current(q.rate('threadpool_thread_seconds_total'));
const highest = (expr: string) => q.max(ofItsProcesses(expr));

export const whereTimeGoes = [
  graph({
    title: 'Busy threads by state',
    description:
      'More threads help only those that are blocked. Runnable ones wait for a CPU, and contended ' +
      'ones for each other. It is sampled; `poolwatch advise` draws the conclusion.',
    empty: 'No task was sampled',
    unit: 'short',
    lines: { '{{state}}': q.sum(byState, ['state']) },
  }),
  graph({
    title: 'CPU of the busiest process',
    description: 'All of the process, not only this pool. Without a quota, none of it is used.',
    unit: SHARE,
    lines: {
      'Of usable CPUs': highest(q.ratio(cpu.shareOfUsable)),
      'Of the quota': highest(q.ratio(cpu.shareOfQuota)),
    },
  }),
  graph({
    title: 'CPU throttling',
    description:
      'Seconds a second for which the quota holds back the worst process, over all CPUs.',
    unit: 'short',
    warnAbove: THRESHOLDS.throttled_rate,
    lines: { Throttled: highest(cpu.throttled) },
  }),
];
