import { graph, heatmap } from '../../grafana/charts.ts';
import { SHARE } from '../../grafana/panel.ts';
import * as q from '../../promql.ts';
import { buckets, mean, type Phase, quantile, slowShare } from '../../queries/latency.ts';
import { THRESHOLDS } from '../../thresholds.ts';

const percentiles = (title: string, phase: Phase, meaning: string) =>
  graph({
    title,
    description:
      `${meaning} The mean is exact. A percentile can be out by 9% from native buckets, and by a ` +
      'factor of two from classic ones. If some processes have each kind, it lies between the two ' +
      'lines. The objective is the strictest of those selected.',
    empty: 'No task was measured',
    unit: 's',
    lines: {
      'p50, {{buckets}}': quantile(phase, 0.5),
      'p99, {{buckets}}': quantile(phase, 0.99),
      Mean: mean(phase),
    },
    limits: { latency_objective: q.min('threadpool_latency_objective_seconds') },
  });

const distribution = (title: string, phase: Phase) =>
  heatmap({
    title,
    description:
      'Tasks a second in each bucket. Two bands mean two kinds of task, or of process. It is blank ' +
      'while some processes have only native buckets, and others only classic ones.',
    buckets: buckets(phase),
  });

export const latency = [
  percentiles('Run time', 'run', 'If this rose, look at what the tasks call.'),
  percentiles('Wait time', 'wait', 'If only this rose, the pool is too small for its load.'),
  graph({
    title: 'Tasks over the objective',
    description: 'Counted exactly. Above 1%, p99 is over the latency_objective.',
    empty: 'No task was measured',
    unit: SHARE,
    warnAbove: THRESHOLDS.slow_share,
    lines: {
      'Ran too long': q.pooledRatio(slowShare('run')),
      'Waited too long': q.pooledRatio(slowShare('wait')),
    },
  }),
  distribution('Run time distribution', 'run'),
  distribution('Wait time distribution', 'wait'),
];
