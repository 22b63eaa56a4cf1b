# Alerts on counters: one event is enough, and only new events count.
# Each check lists every alert that is firing, so any other fails it.
rule_files: [../pool.rules.yml]
evaluation_interval: 30s
tests:
  - name: One rejection, leak, failed thread start or unreported pool
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="above", reason="expired"}', values: 3x10 4x20}
      - {series: 'threadpool_rejected_tasks_total{instance="below", reason="expired"}', values: 3x30}
      - {series: 'threadpool_rejected_tasks_total{instance="above", reason="caller_runs"}', values: 3x10 4x20}
      - {series: 'threadpool_rejected_tasks_total{instance="below", reason="caller_runs"}', values: 3x30}
      - {series: 'threadpool_thread_local_leaks_total{instance="above", name="session"}', values: 3x10 4x20}
      - {series: 'threadpool_thread_local_leaks_total{instance="below", name="session"}', values: 3x30}
      - {series: 'threadpool_thread_start_failures_total{instance="above"}', values: 3x10 4x20}
      - {series: 'threadpool_thread_start_failures_total{instance="below"}', values: 3x30}
      - {series: 'threadpool_unreported_pools_total{instance="above"}', values: 3x10 4x20}
      - {series: 'threadpool_unreported_pools_total{instance="below"}', values: 3x30}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 5m30s
        exp_samples:
          - {labels: '{alertname="ThreadPoolRejecting", instance="above"}', value: 1}
          - {labels: '{alertname="ThreadPoolCallerRuns", instance="above"}', value: 1}
          - {labels: '{alertname="ThreadPoolThreadLocalLeak", instance="above"}', value: 1}
          - {labels: '{alertname="ThreadPoolThreadStartFailures", instance="above"}', value: 1}
          - {labels: '{alertname="ThreadPoolUnreported", instance="above"}', value: 1}
      - expr: *firing
        eval_time: 10m30s
        exp_samples: []

  - name: A burst before a new pod's first scrape
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="new", reason="queue_full"}', values: _x20 50x20}
      - {series: 'poolwatch_agent_build_info{instance="new"}', values: _x20 1x20}
      - {series: 'poolwatch_agent_start_time_seconds{instance="new"}', values: _x20 590x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="ThreadPoolRejecting", instance="new"}', value: 1}
      - expr: *firing
        eval_time: 15m
        exp_samples: []

  - name: A burst before the first scrape of a new process beside an old agent
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="old", reason="queue_full"}', values: _x20 50x20}
      - {series: 'poolwatch_agent_build_info{instance="old"}', values: 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="ThreadPoolRejecting", instance="old"}', value: 1}
      - expr: *firing
        eval_time: 15m
        exp_samples: []

  - name: A burst in a process that took the index of one with a higher count
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="reused", reason="queue_full"}', values: 900x5 stale _x23 50x20}
      - {series: 'poolwatch_agent_build_info{instance="reused"}', values: 1x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ThreadPoolRejecting", instance="reused"}', value: 1}
      - expr: *firing
        eval_time: 20m
        exp_samples: []

  - name: Old rejections are not news after the agent's restart
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="a", reason="queue_full"}', values: 50x20 stale _x20 50x20}
      - {series: 'poolwatch_agent_build_info{instance="a"}', values: 1x20 stale _x20 1x20}
      - {series: 'poolwatch_agent_start_time_seconds{instance="a"}', values: -9000x20 stale _x20 1250x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 21m
        exp_samples: []
      - expr: *firing
        eval_time: 24m
        exp_samples: []

  - name: Old rejections are not news to a new Prometheus
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="a", reason="queue_full"}', values: 50x20}
      - {series: 'poolwatch_agent_build_info{instance="a"}', values: 1x20}
      - {series: 'poolwatch_agent_start_time_seconds{instance="a"}', values: -9000x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 0m
        exp_samples: []
      - expr: *firing
        eval_time: 5m
        exp_samples: []

  - name: A probe's dropped tasks count only while the pool lives
    interval: 30s
    input_series:
      - {series: 'threadpool_rejected_tasks_total{instance="live", reason="dropped"}', values: 0 0 9x10}
      - {series: 'threadpool_report_age_seconds{instance="live"}', values: 1x12}
      - {series: 'threadpool_rejected_tasks_total{instance="ended", reason="dropped"}', values: 0 0 9x10}
      - {series: 'threadpool_report_age_seconds{instance="ended"}', values: 1 1 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="ThreadPoolRejecting", instance="live"}', value: 1}
