import * as q from '../promql.ts';

export const uptime = q.binary('-', 'time()', 'poolwatch_agent_start_time_seconds');

/**
 * `up`, for agents only. A job can have any name, so an agent is a target that has served an agent's
 * metrics within a day. One that never answered can be known only by its job's name.
 */
export const agentUp = q.either(
  q.binary('and ignoring (version)', 'up', 'last_over_time(poolwatch_agent_build_info[1d])'),
  'up{job=~".*poolwatch.*"}',
);
export const agentDown = q.binary('==', agentUp, 0);
