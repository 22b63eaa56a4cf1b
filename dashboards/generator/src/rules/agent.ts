// None of these pages: an application works on without its agent.

import * as q from '../promql';
import { agentDown } from '../queries/agent';
import { recentEvents } from '../queries/events';
import { COUNT, type Rule } from './rule';

const THE_AGENT = 'The agent on {{ $labels.instance }}';

export const agentRules: Rule[] = [
  {
    alert: 'PoolwatchAgentDown',
    expr: agentDown,
    for: '5m',
    severity: 'warning',
    summary: 'An agent cannot be scraped.',
    description: `${THE_AGENT} does not answer, so its pools can raise no alert.`,
  },
  {
    alert: 'PoolwatchAgentLostClients',
    expr: q.binary(
      'and',
      q.binary('==', 'poolwatch_agent_clients', 0),
      q.above('quantile_over_time(0.5, poolwatch_agent_clients[6h])', 0),
    ),
    for: '5m',
    severity: 'warning',
    summary: 'An agent that usually has clients has none.',
    description: `${THE_AGENT} is up, but no process reports to it any more.`,
  },
  {
    alert: 'PoolwatchAgentRefusing',
    expr: recentEvents('poolwatch_agent_refusals_total'),
    severity: 'warning',
    summary: 'An agent is turning processes or pools away.',
    description: `${THE_AGENT} has just refused ${COUNT} times ({{ $labels.reason }}).`,
  },
  {
    alert: 'PoolwatchAgentBadFrames',
    expr: recentEvents('poolwatch_agent_bad_frames_total'),
    severity: 'info',
    summary: "Something writes nonsense to an agent's socket.",
    description: `${THE_AGENT} has just closed ${COUNT} connections that broke the protocol.`,
  },
  {
    alert: 'PoolwatchAgentStateUnhealthy',
    expr: q.binary('==', 'poolwatch_agent_state_healthy', 0),
    for: '5m',
    severity: 'warning',
    summary: "An agent's state is damaged or cannot be saved.",
    description: `${THE_AGENT} may have lost overrides, or may lose them when it restarts.`,
  },
  {
    alert: 'PoolwatchAgentControlShut',
    expr: q.binary('==', 'poolwatch_agent_token_healthy', 0),
    for: '5m',
    severity: 'warning',
    summary: "An agent's control API is shut.",
    description: `${THE_AGENT} has no usable token, so its pools cannot be resized.`,
  },
];
