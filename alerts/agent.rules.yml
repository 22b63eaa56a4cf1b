# Written by scripts/dashboards from dashboards/generator/src/rules.
groups:
  - name: poolwatch-agent
    rules:
      - alert: PoolwatchAgentDown
        expr: |-
          (
            (up and ignoring (version) last_over_time(poolwatch_agent_build_info[1d]))
            or
            up{job=~".*poolwatch.*"}
          ) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An agent cannot be scraped.
          description: The agent on {{ $labels.instance }} does not answer, so its pools can raise no alert.
          runbook_url: docs/runbook.md#poolwatchagentdown
      - alert: PoolwatchAgentLostClients
        expr: |-
          (poolwatch_agent_clients == 0)
          and
          (quantile_over_time(0.5, poolwatch_agent_clients[6h]) > 0)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An agent that usually has clients has none.
          description: The agent on {{ $labels.instance }} is up, but no process reports to it any more.
          runbook_url: docs/runbook.md#poolwatchagentlostclients
      - alert: PoolwatchAgentRefusing
        expr: |-
          (
            (
              (
                poolwatch_agent_refusals_total
                -
                last_over_time(poolwatch_agent_refusals_total[1h] offset 5m)
              ) >= 0
            )
            or
            (
              poolwatch_agent_refusals_total
              and on (cluster, namespace, job, instance)
              (
                last_over_time(poolwatch_agent_build_info[1h] offset 5m)
                or
                ((time() - poolwatch_agent_start_time_seconds) < 300)
              )
            )
            or
            increase(poolwatch_agent_refusals_total[5m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: An agent is turning processes or pools away.
          description: The agent on {{ $labels.instance }} has just refused {{ $value | printf "%.0f" }} times ({{ $labels.reason }}).
          runbook_url: docs/runbook.md#poolwatchagentrefusing
      - alert: PoolwatchAgentBadFrames
        expr: |-
          (
            (
              (
                poolwatch_agent_bad_frames_total
                -
                last_over_time(poolwatch_agent_bad_frames_total[1h] offset 5m)
              ) >= 0
            )
            or
            (
              poolwatch_agent_bad_frames_total
              and on (cluster, namespace, job, instance)
              (
                last_over_time(poolwatch_agent_build_info[1h] offset 5m)
                or
                ((time() - poolwatch_agent_start_time_seconds) < 300)
              )
            )
            or
            increase(poolwatch_agent_bad_frames_total[5m])
          ) > 0
        labels:
          severity: info
        annotations:
          summary: Something writes nonsense to an agent's socket.
          description: The agent on {{ $labels.instance }} has just closed {{ $value | printf "%.0f" }} connections that broke the protocol.
          runbook_url: docs/runbook.md#poolwatchagentbadframes
      - alert: PoolwatchAgentStateUnhealthy
        expr: poolwatch_agent_state_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An agent's state is damaged or cannot be saved.
          description: The agent on {{ $labels.instance }} may have lost overrides, or may lose them when it restarts.
          runbook_url: docs/runbook.md#poolwatchagentstateunhealthy
      - alert: PoolwatchAgentControlShut
        expr: poolwatch_agent_token_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An agent's control API is shut.
          description: The agent on {{ $labels.instance }} has no usable token, so its pools cannot be resized.
          runbook_url: docs/runbook.md#poolwatchagentcontrolshut
      - alert: PoolwatchAgentPolicyRefused
        expr: poolwatch_agent_policy_healthy == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: An agent refuses its policy file.
          description: The agent on {{ $labels.instance }} keeps its last good policy, if it ever had one.
          runbook_url: docs/runbook.md#poolwatchagentpolicyrefused
      - alert: PoolwatchAgentPolicyWithoutShare
        expr: poolwatch_agent_policy_entries_without_share > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The policy has no share for an agent's region.
          description: The agent on {{ $labels.instance }} leaves out {{ $value | printf "%.0f" }} entries that match its pools.
          runbook_url: docs/runbook.md#poolwatchagentpolicywithoutshare
      - alert: PoolwatchAgentPoliciesDiffer
        expr: |-
          count by (cluster, namespace, job, application) (
            count by (cluster, namespace, job, application, hash) (
              group by (cluster, namespace, job, instance, application) (threadpool_report_age_seconds)
              * on (cluster, namespace, job, instance) group_left (hash)
              topk by (cluster, namespace, job, instance) (1, poolwatch_agent_policy_info)
            )
          ) > 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: An application's agents have not converged on one policy.
          description: The agents of {{ $labels.application }} have {{ $value | printf "%.0f" }} different policies in force.
          runbook_url: docs/runbook.md#poolwatchagentpoliciesdiffer
