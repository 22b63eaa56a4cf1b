# Each check lists every alert that is firing, so any other fails it.
rule_files: [../agent.rules.yml]
evaluation_interval: 30s
tests:
  - name: An agent is down, whatever its job is called
    interval: 30s
    input_series:
      - {series: 'up{instance="known", job="pods"}', values: 1 0x20}
      - {series: 'poolwatch_agent_build_info{instance="known", job="pods", version="1"}', values: 1 stale}
      - {series: 'up{instance="never-seen", job="monitoring/poolwatch"}', values: _ 0x20}
      - {series: 'up{instance="no-agent", job="pods"}', values: 1 0x20}
      - {series: 'up{instance="back", job="poolwatch"}', values: 1 0x9 1x10}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 5m30s
        exp_samples:
          - {labels: '{alertname="PoolwatchAgentDown", instance="known"}', value: 1}
          - {labels: '{alertname="PoolwatchAgentDown", instance="never-seen"}', value: 1}

  - name: An agent that usually has clients has none
    interval: 30s
    input_series:
      - {series: 'poolwatch_agent_clients{instance="above"}', values: 2x30 0x20}
      - {series: 'poolwatch_agent_clients{instance="below"}', values: 2x30 1x20}
      - {series: 'poolwatch_agent_clients{instance="batch-host"}', values: 0x25 1x4 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 20m30s
        exp_samples:
          - {labels: '{alertname="PoolwatchAgentLostClients", instance="above"}', value: 1}

  - name: One refusal, or one bad frame
    interval: 30s
    input_series:
      - {series: 'poolwatch_agent_refusals_total{instance="above", reason="pool_limit"}', values: 3x10 4x20}
      - {series: 'poolwatch_agent_refusals_total{instance="below", reason="pool_limit"}', values: 3x30}
      - {series: 'poolwatch_agent_bad_frames_total{instance="above"}', values: 3x10 4x20}
      - {series: 'poolwatch_agent_bad_frames_total{instance="below"}', values: 3x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 5m30s
        exp_samples:
          - {labels: '{alertname="PoolwatchAgentRefusing", instance="above"}', value: 1}
          - {labels: '{alertname="PoolwatchAgentBadFrames", instance="above"}', value: 1}
      - expr: *firing
        eval_time: 10m30s
        exp_samples: []

  - name: Damaged state, or no token
    interval: 30s
    input_series:
      - {series: 'poolwatch_agent_state_healthy{instance="above"}', values: 0x20}
      - {series: 'poolwatch_agent_state_healthy{instance="below"}', values: 0x9 1x10}
      - {series: 'poolwatch_agent_token_healthy{instance="above"}', values: 0x20}
      - {series: 'poolwatch_agent_token_healthy{instance="below"}', values: 0x9 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m30s
        exp_samples: []
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PoolwatchAgentStateUnhealthy", instance="above"}', value: 1}
          - {labels: '{alertname="PoolwatchAgentControlShut", instance="above"}', value: 1}
