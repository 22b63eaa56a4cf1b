import { stat } from '../../grafana/charts.ts';
import { STATES } from '../../queries/trouble.ts';
import { affected, vitals } from '../pool-tables.ts';

const figures = vitals();
const headline = (title: keyof typeof figures, description: string, empty = 'Unknown') =>
  stat({ title, description, empty, ...figures[title] });

export const headlines = [
  stat({
    title: 'Status',
    description:
      'The worst thing about any selected process right now, and the first thing to try. ' +
      'Resize with `poolwatch resize POOL --max N --for 30m`.',
    empty: 'No such pool is reporting',
    ...figures.Status,
    names: STATES.map((state) => ({ ...state, name: `${state.name}. ${state.advice}.` })),
    perLine: 1,
  }),
  stat({
    title: 'Instances affected',
    description: 'If it is only a few, look at the balancing or at those hosts before you resize.',
    empty: 'Unknown',
    ...affected(),
  }),
  headline('Water level', 'Active threads as a share of max_threads, where that is known.'),
  headline('Fullest queue', 'Waiting tasks as a share of capacity, in the worst process.', 'n/a'),
  headline('Offered', 'Tasks submitted each second.'),
  headline('Rejected', 'Tasks each second that no worker ran, for any reason but a rate limit.'),
  headline('Limited', 'Tasks each second that a rate limit refused, on purpose.', 'n/a'),
  headline('Slow waits', 'The share of tasks that waited longer than latency_objective.', 'n/a'),
  headline('Slow runs', 'The share of tasks that ran longer than latency_objective.', 'n/a'),
  headline('Stuck', 'Tasks that have been running for longer than stuck_after.'),
];
