// What holds a pool's load down, and what moves its size.

import { graph } from '../../grafana/charts.ts';
import { PER_SECOND, SHARE } from '../../grafana/panel.ts';
import * as q from '../../promql.ts';
import { level } from '../../queries/degradation.ts';
import * as pool from '../../queries/pool.ts';

export const shedding = [
  graph({
    title: 'Rate limits',
    description:
      'Limits are for each process, so the lines are of the busiest process and the lowest limit. ' +
      'A cold pool admits less than its rate_limit.',
    empty: 'This pool has no rate limit',
    unit: PER_SECOND,
    lines: {
      Offered: q.max(pool.whileLimited(pool.submitted)),
      Admitted: q.max(pool.whileLimited(pool.admitted)),
    },
    limits: {
      rate_limit: q.min(pool.current('threadpool_rate_limit_per_second')),
      tag_rate_limit: q.min(pool.current('threadpool_tag_rate_limit_per_second')),
    },
  }),
  graph({
    title: 'Processes that are overloaded',
    description:
      'The share whose pool answers true to overloaded() at the time of a scrape, so that the ' +
      'application may take its simpler path.',
    empty: 'A probe does not say',
    unit: SHARE,
    lines: { Overloaded: q.avg(pool.current('threadpool_overloaded')) },
  }),
  graph({
    title: 'Degradation level',
    description: 'As the application sees it; 0 is normal. `poolwatch degrade` says why.',
    unit: 'short',
    lines: { 'Highest process': q.max(level), 'Mean of all': q.avg(level) },
  }),
];

export const sizing = [
  graph({
    title: 'Presets in force',
    description: 'How many processes have each preset, and the layer that brought it.',
    empty: 'No preset is in force',
    unit: 'short',
    lines: {
      '{{preset}} ({{layer}})': q.sum(pool.current('threadpool_preset_active'), [
        'preset',
        'layer',
      ]),
    },
  }),
  graph({
    title: 'Forecast against load',
    description: 'Summed over the processes that have a forecast.',
    empty: 'This pool has no forecast',
    unit: PER_SECOND,
    lines: { Offered: q.sum(q.binary('and', pool.submitted, pool.forecast)) },
    limits: { Forecast: q.sum(pool.forecast) },
  }),
  graph({
    title: 'Autotuned size',
    description:
      'Summed over the processes that have autotune on. Where max_threads differs from its choice, ' +
      'a higher layer wins.',
    empty: 'Autotune is off',
    unit: 'short',
    lines: {
      Chosen: q.sum(pool.autotuned),
      Busy: q.sum(q.binary('and', pool.activeThreads, pool.autotuned)),
    },
    limits: { max_threads: q.sum(q.binary('and', 'threadpool_max_threads', pool.autotuned)) },
  }),
  graph({
    title: 'Autotune steps',
    description: 'A step that did not help is reverted. `poolwatch autotune` says why.',
    empty: 'Autotune is off',
    unit: 'opm',
    lines: {
      '{{outcome}}': q.binary(
        '*',
        q.sum(q.rate('threadpool_autotune_steps_total'), ['outcome']),
        60,
      ),
    },
  }),
];
