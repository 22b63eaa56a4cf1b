// Why is this pool in trouble? The sections follow the order in which one finds out.

import type { Board } from '../../grafana/board';
import type { Filters } from '../../grafana/variables';
import * as q from '../../promql';
import { reportAge } from '../../queries/pool';
import { headlines } from './headlines';
import { leaks, stuck } from './faults';
import { latency } from './latency';
import { fullness, traffic } from './load';
import { processes, settings } from './processes';
import { whereTimeGoes } from './time';

export const ONE_ENVIRONMENT: Filters = {
  from: reportAge,
  labels: {
    cluster: 'one',
    namespace: 'one',
    job: 'some',
    application: 'some',
    pool: 'some',
    instance: 'all',
  },
};

const CHANGES = 'threadpool_config_changes_total';
const CHANGE_TAGS = ['application', 'pool', 'source'];
// increase() needs two samples in its range, and would draw one change as a wide band.
const changed = q.above(CHANGES, `${CHANGES} offset $__interval`);

export const poolBoard: Board = {
  name: 'pool',
  description: 'One thread pool over its instances: whether it is full, who loses work, and why.',
  filters: ONE_ENVIRONMENT,
  handsOverTo: ['radar'],
  annotations: [
    {
      name: 'Settings changed',
      query: q.count(changed, CHANGE_TAGS),
      text: 'Source: {{source}}',
      tags: CHANGE_TAGS,
    },
  ],
  sections: {
    '': headlines,
    'Is it full?': fullness,
    'Is it every process?': [processes],
    'Is there more work, and who loses it?': traffic,
    'Have the tasks become slower?': latency,
    'Would more threads help?': whereTimeGoes,
    'Is something stuck or failing?': stuck,
    'Do tasks leak thread-locals?': leaks,
    'How is it set?': [settings],
  },
};
