// Why is this pool in trouble? The sections follow the order in which one finds out.

import type { Board } from '../../grafana/board.ts';
import type { Filters } from '../../grafana/variables.ts';
import { reportAge } from '../../queries/pool.ts';
import { changeMarks } from '../pool-tables.ts';
import { headlines } from './headlines.ts';
import { leaks, stuck } from './faults.ts';
import { latency } from './latency.ts';
import { fullness, traffic } from './load.ts';
import { shedding, sizing } from './peaks.ts';
import { processes, settings } from './processes.ts';
import { whereTimeGoes } from './time.ts';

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

export const poolBoard: Board = {
  name: 'pool',
  description: 'One thread pool over its instances: whether it is full, who loses work, and why.',
  filters: ONE_ENVIRONMENT,
  handsOverTo: ['radar'],
  annotations: [changeMarks('threadpool_config_changes_total', 'pool')],
  sections: {
    '': headlines,
    'Is it full?': fullness,
    'Is it every process?': [processes],
    'Is there more work, and who loses it?': traffic,
    'Is it shedding load?': shedding,
    'Have the tasks become slower?': latency,
    'Would more threads help?': whereTimeGoes,
    'Is something stuck or failing?': stuck,
    'Do tasks leak thread-locals?': leaks,
    'What sizes it?': sizing,
    'How is it set?': [settings],
  },
};
