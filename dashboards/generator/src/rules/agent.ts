// None of these pages: an application works on without its agent.

import * as q from '../promql.ts';
import { agentDown } from '../queries/agent.ts';
import { recentEvents } from '../queries/events.ts';
import * as policy from '../queries/policy.ts';
import { COUNT, type Rule } from './rule.ts';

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
  {
    alert: 'PoolwatchAgentPolicyRefused',
    expr: policy.policyRefused,
    for: '2m',
    severity: 'warning',
    summary: 'An agent refuses its policy file.',
    description: `${THE_AGENT} keeps its last good policy, if it ever had one.`,
  },
  {
    alert: 'PoolwatchAgentPolicyWithoutShare',
    expr: policy.withoutShare,
    for: '5m',
    severity: 'warning',
    summary: "The policy has no share for an agent's region.",
    description: `${THE_AGENT} leaves out ${COUNT} entries that match its pools.`,
  },
  {
    alert: 'PoolwatchAgentPoliciesDiffer',
    expr: q.above(q.count(policy.agentsByHash, policy.APPLICATION), 1),
    for: '15m',
    severity: 'info',
    summary: "An application's agents have not converged on one policy.",
    description: `The agents of {{ $labels.application }} have ${COUNT} different policies in force.`,
  },
];
