# The instance "above" is just past a threshold, and "below" is at it or just short of it.
# Each check lists every alert that is firing, so any other fails it.
rule_files: [../pool.rules.yml]
evaluation_interval: 30s
tests:
  - name: A queue above 70% for 2 minutes
    interval: 30s
    input_series:
      - {series: 'threadpool_queue_size{instance="above"}', values: 701x20}
      - {series: 'threadpool_queue_size{instance="below"}', values: 700x20}
      - {series: 'threadpool_queue_capacity{instance="above"}', values: 1000x20}
      - {series: 'threadpool_queue_capacity{instance="below"}', values: 1000x20}
      # Each of two instances is full half the time, and neither for long.
      - {series: 'threadpool_queue_size{instance="a"}', values: 900x2 0x2 900x2 0x2}
      - {series: 'threadpool_queue_size{instance="b"}', values: 0x2 900x2 0x2 900x2}
      - {series: 'threadpool_queue_capacity{instance="a"}', values: 1000x20}
      - {series: 'threadpool_queue_capacity{instance="b"}', values: 1000x20}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m30s
        exp_samples: []
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ThreadPoolOverload", instance="above"}', value: 1}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="ThreadPoolOverload", instance="above"}', value: 1}

  - name: More than 80% of the threads busy
    interval: 30s
    input_series:
      - {series: 'threadpool_busy_seconds_total{instance="above"}', values: 10000+243x30}
      - {series: 'threadpool_busy_seconds_total{instance="below"}', values: 10000+237x30}
      - {series: 'threadpool_max_threads{instance="above"}', values: 10x30}
      - {series: 'threadpool_max_threads{instance="below"}', values: 10x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: []
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="ThreadPoolSaturated", instance="above"}', value: 1}

  - name: More than 1% of tasks run too long
    interval: 30s
    input_series:
      - {series: 'threadpool_slow_tasks_total{instance="above", phase="run"}', values: 1000+101x30}
      - {series: 'threadpool_slow_tasks_total{instance="below", phase="run"}', values: 1000+99x30}
      - {series: 'threadpool_task_duration_seconds_count{instance="above"}', values: 100000+10000x30}
      - {series: 'threadpool_task_duration_seconds_count{instance="below"}', values: 100000+10000x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 5m30s
        exp_samples:
          - {labels: '{alertname="ThreadPoolSlowTasks", instance="above"}', value: 1}

  - name: More than 1% of tasks wait too long
    interval: 30s
    input_series:
      - {series: 'threadpool_slow_tasks_total{instance="above", phase="wait"}', values: 1000+101x30}
      - {series: 'threadpool_slow_tasks_total{instance="below", phase="wait"}', values: 1000+99x30}
      - {series: 'threadpool_task_wait_seconds_count{instance="above"}', values: 100000+10000x30}
      - {series: 'threadpool_task_wait_seconds_count{instance="below"}', values: 100000+10000x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 5m30s
        exp_samples:
          - {labels: '{alertname="ThreadPoolSlowWaits", instance="above"}', value: 1}

  - name: A stuck task
    interval: 30s
    input_series:
      - {series: 'threadpool_stuck_tasks{instance="above"}', values: 1x10}
      - {series: 'threadpool_stuck_tasks{instance="below"}', values: 1 1 0x8}
    promql_expr_test:
      - expr: *firing
        eval_time: 30s
        exp_samples: []
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="ThreadPoolStuckTasks", instance="above"}', value: 1}

  - name: Work has waited past stuck_after, and nothing completes
    interval: 30s
    input_series:
      - {series: 'threadpool_oldest_queued_task_seconds{instance="above"}', values: 31x10}
      - {series: 'threadpool_oldest_queued_task_seconds{instance="below"}', values: 30x10}
      - {series: 'threadpool_stuck_after_seconds{instance="above"}', values: 30x10}
      - {series: 'threadpool_stuck_after_seconds{instance="below"}', values: 30x10}
      - {series: 'threadpool_completed_tasks_total{instance="above", outcome="ok"}', values: 5x10}
      - {series: 'threadpool_completed_tasks_total{instance="below", outcome="ok"}', values: 5x10}
      # A task that fails has completed too.
      - {series: 'threadpool_oldest_queued_task_seconds{instance="moving"}', values: 31x10}
      - {series: 'threadpool_stuck_after_seconds{instance="moving"}', values: 30x10}
      - {series: 'threadpool_completed_tasks_total{instance="moving", outcome="ok"}', values: 5x10}
      - {series: 'threadpool_completed_tasks_total{instance="moving", outcome="error"}', values: 0+1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 1m30s
        exp_samples:
          - {labels: '{alertname="ThreadPoolStalled", instance="above"}', value: 1}

  - name: A report older than 15 seconds
    interval: 30s
    input_series:
      - {series: 'threadpool_report_age_seconds{instance="above"}', values: 16x10}
      - {series: 'threadpool_report_age_seconds{instance="below"}', values: 15x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 30s
        exp_samples: []
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="ThreadPoolNotReporting", instance="above"}', value: 1}

  - name: A refused layer of settings
    interval: 30s
    input_series:
      - {series: 'threadpool_refused_layers{instance="above"}', values: 1x20}
      - {series: 'threadpool_refused_layers{instance="below"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m30s
        exp_samples: []
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="ThreadPoolSettingsRefused", instance="above"}', value: 1}

  - name: An alert says where, how much, and where to read on
    interval: 30s
    input_series:
      - {series: 'threadpool_queue_size{application="shop", pool="settle", instance="a"}', values: 75x10}
      - {series: 'threadpool_queue_capacity{application="shop", pool="settle", instance="a"}', values: 100x10}
    alert_rule_test:
      - alertname: ThreadPoolOverload
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop, pool: settle, instance: a}
            exp_annotations:
              summary: A pool's queue is nearly full.
              description: Pool settle of shop on a has filled 75% of its queue.
              runbook_url: docs/runbook.md#threadpooloverload

  - name: A frozen process's last gauges raise nothing else
    interval: 30s
    input_series:
      - {series: 'threadpool_report_age_seconds{instance="frozen"}', values: 60+30x20}
      - {series: 'threadpool_queue_size{instance="frozen"}', values: 99x20}
      - {series: 'threadpool_queue_capacity{instance="frozen"}', values: 100x20}
      - {series: 'threadpool_stuck_tasks{instance="frozen"}', values: 2x20}
      - {series: 'threadpool_report_age_seconds{instance="a"}', values: 1x20}
      - {series: 'threadpool_report_age_seconds{instance="b"}', values: 1x20}
      - {series: 'threadpool_report_age_seconds{instance="c"}', values: 1x20}
      - {series: 'threadpool_report_age_seconds{instance="d"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="ThreadPoolNotReporting", instance="frozen"}', value: 1}

  - name: A quota that holds a process back for a quarter of the time
    interval: 30s
    input_series:
      - {series: 'threadpool_process_cpu_throttled_seconds_total{instance="above"}', values: 1000+7.6x40}
      - {series: 'threadpool_process_cpu_throttled_seconds_total{instance="below"}', values: 1000+7.4x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="ThreadPoolCpuThrottled", instance="above"}', value: 1}
