// Can the other boards be trusted?

import type { Board } from '../grafana/board.ts';
import { graph } from '../grafana/charts.ts';
import { PER_SECOND, SHARE } from '../grafana/panel.ts';
import { table } from '../grafana/table.ts';
import * as q from '../promql.ts';
import { agentDown, agentUp, uptime } from '../queries/agent.ts';
import { policyRefused } from '../queries/policy.ts';
import { reportAge, stale } from '../queries/pool.ts';
import { THRESHOLDS } from '../thresholds.ts';

const ROWS = ['instance', 'namespace', 'cluster', 'job'];
const WHERE = '{{namespace}} {{cluster}} {{job}}';

const isZero = (gauge: string) => q.binary('==', gauge, 0);
const STATES = [
  { rank: 5, name: 'Down', color: 'red', when: agentDown },
  { rank: 4, name: 'Bad policy', color: 'orange', when: policyRefused },
  { rank: 3, name: 'No token', color: 'orange', when: isZero('poolwatch_agent_token_healthy') },
  { rank: 2, name: 'Bad state', color: 'orange', when: isZero('poolwatch_agent_state_healthy') },
  { rank: 1, name: 'Silent client', color: 'yellow', when: stale },
  { rank: 0, name: 'OK', color: 'green', when: agentUp },
];

const each = (query: string, unit: string) => ({ query: q.max(query, ROWS), unit });
const worstTen = (query: string) => ({
  lines: { [`{{instance}} ${WHERE}`]: q.top(10, q.max(query, q.AGENT)) },
  ranked: true,
});
const faults = (counter: string) => q.top(10, q.above(q.rate(counter), 0));
const requests = q.sum(q.rate('poolwatch_agent_api_requests_total'), [...q.ENVIRONMENT, 'code']);

export const agent: Board = {
  name: 'agent',
  description: 'The health and cost of the poolwatch agents themselves.',
  filters: {
    from: 'poolwatch_agent_build_info',
    labels: { cluster: 'all', namespace: 'all', job: 'all', instance: 'all' },
  },
  sections: {
    '': [
      table({
        title: 'Agents, worst first',
        description: 'The pools of an agent that is down are missing from every other board.',
        empty: 'Prometheus scrapes no agent',
        rows: ROWS,
        columns: {
          Status: { query: q.worst(STATES, ROWS), unit: 'none', names: STATES },
          Processes: each('poolwatch_agent_clients', 'short'),
          Pools: each('poolwatch_agent_pools', 'short'),
          Uptime: each(uptime, 's'),
        },
      }),
    ],
    'Is anything missing from the metrics?': [
      graph({
        title: 'Oldest report',
        description: 'About a second. Past the line, the boards leave out the gauges of a process.',
        unit: 's',
        warnAbove: THRESHOLDS.stale_seconds,
        ...worstTen(reportAge),
      }),
      graph({
        title: 'Turned away',
        description: 'Processes and pools that have no metrics, by the cause.',
        empty: 'Nothing was turned away',
        unit: PER_SECOND,
        lines: {
          [`{{reason}}: {{instance}} ${WHERE}`]: faults('poolwatch_agent_refusals_total'),
          [`bad frame: {{instance}} ${WHERE}`]: faults('poolwatch_agent_bad_frames_total'),
          [`too many pool names: {{application}} {{instance}} ${WHERE}`]: faults(
            'threadpool_unreported_pools_total',
          ),
        },
        ranked: true,
      }),
    ],
    'What do the agents cost?': [
      graph({
        title: 'CPU',
        description: 'As a share of one core, for the ten highest agents.',
        unit: SHARE,
        ...worstTen(q.rate('poolwatch_agent_cpu_seconds_total')),
      }),
      graph({
        title: 'Memory',
        description: 'Resident memory, for the ten highest agents.',
        unit: 'bytes',
        ...worstTen('poolwatch_agent_resident_memory_bytes'),
      }),
      graph({
        title: 'Time to render a scrape',
        description: 'It grows with the number of pools. For the ten highest agents.',
        unit: 's',
        ...worstTen('poolwatch_agent_scrape_duration_seconds'),
      }),
    ],
    'Who runs and uses them?': [
      graph({
        title: 'Agents by version',
        description: 'Shows an upgrade spreading.',
        unit: 'short',
        lines: {
          [`{{version}}: ${WHERE}`]: q.count('poolwatch_agent_build_info', [
            ...q.ENVIRONMENT,
            'version',
          ]),
        },
        ranked: true,
      }),
      graph({
        title: 'Control API requests',
        description: 'By HTTP status. 401 is a wrong token, and 504 a pool that did not confirm.',
        empty: 'No requests',
        unit: PER_SECOND,
        lines: { [`{{code}}: ${WHERE}`]: q.above(requests, 0) },
        ranked: true,
      }),
    ],
  },
};
