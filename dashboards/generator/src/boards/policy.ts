// Are the pools set as the policy says?

import { graph } from '../grafana/charts.ts';
import { table } from '../grafana/table.ts';
import * as q from '../promql.ts';
import * as policy from '../queries/policy.ts';
import { instanceCount } from '../queries/pool.ts';
import { POOL_LINK, POOL_ROWS } from './pool-tables.ts';

const WHERE = '{{namespace}} {{cluster}} {{job}}';

// The offset leaves out a process that has had its override for all of a shorter life.
const overriddenForADay = q.binary(
  'and',
  policy.overridden,
  q.binary('==', 'min_over_time(threadpool_override_active[1d])', 1),
  'threadpool_override_active offset 1d',
);
const departing = instanceCount(q.either(policy.overridden, policy.refusesLayers));
const instances = (query: string) => ({
  query: q.either(instanceCount(query), q.binary('*', departing, 0)),
  unit: 'short',
});
const reloads = q.sum(q.rate('poolwatch_agent_policy_reloads_total'), [...q.ENVIRONMENT, 'result']);

export const policyPanels = [
  graph({
    title: 'Agents by policy',
    description:
      'An application has converged when one hash is left: the one that `poolwatch check` prints.',
    empty: 'No agent has a policy in force',
    unit: 'short',
    lines: { [`{{hash}}: {{application}} ${WHERE}`]: policy.agentsByHash },
    ranked: true,
  }),
  graph({
    title: 'Agents with a policy fault',
    description:
      'An agent that refuses its file keeps the last good one. `poolwatch check` there says why.',
    empty: 'No agent has a policy fault',
    unit: 'short',
    lines: {
      [`file refused: ${WHERE}`]: q.count(policy.policyRefused, q.ENVIRONMENT),
      [`no share for its region: ${WHERE}`]: q.count(policy.withoutShare, q.ENVIRONMENT),
    },
    ranked: true,
  }),
  graph({
    title: 'Policy reloads',
    description: 'An agent reloads when its file changes, and on SIGHUP.',
    empty: 'No agent has a policy file',
    unit: 'ops',
    lines: { [`{{result}}: ${WHERE}`]: reloads },
    ranked: true,
  }),
  table({
    title: 'Overrides and refused settings',
    description:
      'Instances whose pool is not as the policy says. An override hides the policy until it ' +
      'expires or is reset, so one that is over a day old may be forgotten.',
    empty: 'No pool has an override, or refuses a setting',
    rows: POOL_ROWS,
    columns: {
      'Overridden over a day': { ...instances(overriddenForADay), warnAbove: 0 },
      Overridden: instances(policy.overridden),
      'Refusing a layer': { ...instances(policy.refusesLayers), warnAbove: 0 },
    },
    link: POOL_LINK,
    height: 6,
  }),
];
