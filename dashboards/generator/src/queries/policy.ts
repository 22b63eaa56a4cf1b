import * as q from '../promql.ts';

export const policyRefused = q.binary('==', 'poolwatch_agent_policy_healthy', 0);
export const withoutShare = q.above('poolwatch_agent_policy_entries_without_share', 0);

/** One job can hold many applications, each with a policy of its own. */
export const APPLICATION = [...q.ENVIRONMENT, 'application'];

// An agent can seem to have two hashes for a while after Prometheus restarts, which would fail a join.
const hashOfAgent = q.call(`topk by (${q.AGENT.join(', ')}) `, 1, 'poolwatch_agent_policy_info');

export const agentsByHash = q.count(
  q.binary(
    `* on (${q.AGENT.join(', ')}) group_left (hash)`,
    q.group('threadpool_report_age_seconds', [...q.AGENT, 'application']),
    hashOfAgent,
  ),
  [...APPLICATION, 'hash'],
);

export const overridden = q.binary('==', 'threadpool_override_active', 1);
export const refusesLayers = q.above('threadpool_refused_layers', 0);
