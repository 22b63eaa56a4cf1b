// Which pool is in trouble? No figure here adds up pools of different clusters, namespaces or jobs.

import type { Board } from '../grafana/board.ts';
import { graph } from '../grafana/charts.ts';
import { PER_SECOND } from '../grafana/panel.ts';
import { table } from '../grafana/table.ts';
import * as q from '../promql.ts';
import { degraded } from '../queries/degradation.ts';
import { APPLICATION } from '../queries/policy.ts';
import * as pool from '../queries/pool.ts';
import { fleetBreakers } from './breakers.ts';
import { policyPanels } from './policy.ts';
import {
  affected,
  busiestFirst,
  firingAlerts,
  liveRows,
  POOL_LINK,
  POOL_ROWS,
  vitals,
} from './pool-tables.ts';

const LEGEND = '{{application}}/{{pool}} {{namespace}} {{cluster}} {{job}}';
const figures = vitals(q.POOL);
const topTen = (query: string, legend = LEGEND) => ({
  lines: { [legend]: q.top(10, query) },
  ranked: true,
});

const instanceLoad = pool.whileLive(q.sum(pool.submitted, q.POOL_INSTANCE), q.POOL_INSTANCE);
const imbalance = q.ratio({
  part: q.max(instanceLoad, q.POOL),
  whole: q.avg(instanceLoad, q.POOL),
});
const regionalWaterLevel = q.pooledRatio(
  { ...pool.waterLevel, whole: `${pool.waterLevel.whole}{region!=""}` },
  [...q.POOL, 'region'],
);

// Regions are often clusters of their own, so only the name says that it is the same pool.
const NAME = ['application', 'pool'];
const regions = q.group(`${pool.reportAge}{region!=""}`, [...NAME, 'region']);
const inSeveralRegions = q.above(q.count(regions, NAME), 1);

export const fleet: Board = {
  name: 'fleet',
  description: 'Every thread pool, the worst first.',
  filters: {
    from: pool.reportAge,
    labels: {
      cluster: 'all',
      namespace: 'all',
      job: 'all',
      application: 'all',
      pool: 'all',
      instance: 'all',
    },
  },
  sections: {
    '': [
      table({
        title: 'Pools, worst first',
        description:
          'Status is that of the worst process, and Affected the share of instances that are not OK. ' +
          'A blank cell is something that the pool cannot ' +
          'measure, such as the fill of a queue with no capacity. Click a pool to see why.',
        empty: 'No pool is reporting',
        rows: POOL_ROWS,
        columns: liveRows(q.POOL, {
          ...figures,
          Instances: { query: pool.instanceCount(pool.reportAge), unit: 'short' },
          Affected: affected(q.POOL),
        }),
        thenBy: busiestFirst(q.POOL),
        link: POOL_LINK,
        height: 10,
      }),
      fleetBreakers,
      firingAlerts,
    ],
    'Since when?': [
      graph({
        title: 'Highest water levels',
        description: 'Active threads as a share of max_threads, for the ten highest pools.',
        ...figures['Water level'],
        ...topTen(figures['Water level'].query),
      }),
      graph({
        title: 'Fullest queues',
        description: "The fullest of each pool's queues, for the ten highest pools.",
        empty: 'No pool has a queue of known capacity',
        ...figures['Fullest queue'],
        ...topTen(figures['Fullest queue'].query),
      }),
      graph({
        title: 'Most rejections',
        description: 'Tasks that no worker ran, rate limits aside, for the ten highest pools.',
        empty: 'No task was rejected',
        unit: PER_SECOND,
        ...topTen(q.above(figures.Rejected.query, 0)),
      }),
    ],
    'Who is shedding load?': [
      graph({
        title: 'Most rate limiting',
        description: 'Tasks that a rate limit refused, for the ten highest pools.',
        empty: 'No task was over a rate limit',
        unit: PER_SECOND,
        ...topTen(q.above(figures.Limited.query, 0)),
      }),
      graph({
        title: 'Degraded applications',
        description: 'The level of the highest process, for the ten highest applications.',
        empty: 'No process is degraded',
        unit: 'short',
        ...topTen(
          q.max(degraded, APPLICATION),
          '{{application}} {{namespace}} {{cluster}} {{job}}',
        ),
      }),
    ],
    'Is the load even?': [
      graph({
        title: 'Busiest instance over the mean',
        description:
          'Tasks offered to the busiest instance, over the mean of all. 1 is even. If this is ' +
          'high, mend the balancing before you resize the pool.',
        empty: 'No busy pool has more than one instance',
        unit: 'none',
        ...topTen(q.andOn(q.POOL, imbalance, q.above(pool.instanceCount(pool.reportAge), 1))),
      }),
      graph({
        title: 'Water level by region',
        description:
          "Lines of one pool that lie apart mean that threads are not where the traffic is. It needs a 'region' label on the scrape targets.",
        empty: "No pool has targets with different 'region' labels",
        ...figures['Water level'],
        ...topTen(q.andOn(NAME, regionalWaterLevel, inSeveralRegions), `{{region}}: ${LEGEND}`),
      }),
    ],
    'Are the pools set as the policy says?': policyPanels,
  },
};
