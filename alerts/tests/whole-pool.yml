# The page, for a pool over all its instances. Each namespace is a case of its own.
rule_files: [../pool.rules.yml]
evaluation_interval: 30s
tests:
  - name: More than 1% of tasks lost, for longer than a burst
    interval: 30s
    input_series:
      - {series: 'threadpool_report_age_seconds{namespace="above", instance="a"}', values: 1x30}
      - {series: 'threadpool_submitted_tasks_total{namespace="above", instance="a"}', values: 100000+10000x30}
      - {series: 'threadpool_rejected_tasks_total{namespace="above", instance="a", reason="queue_full"}', values: 1000+101x30}
      - {series: 'threadpool_report_age_seconds{namespace="below", instance="a"}', values: 1x30}
      - {series: 'threadpool_submitted_tasks_total{namespace="below", instance="a"}', values: 100000+10000x30}
      - {series: 'threadpool_rejected_tasks_total{namespace="below", instance="a", reason="queue_full"}', values: 1000+99x30}
      - {series: 'threadpool_report_age_seconds{namespace="burst", instance="a"}', values: 1x30}
      - {series: 'threadpool_submitted_tasks_total{namespace="burst", instance="a"}', values: 100000+10000x30}
      - {series: 'threadpool_rejected_tasks_total{namespace="burst", instance="a", reason="queue_full"}', values: 0 0 9000x28}
    promql_expr_test:
      - expr: &firing count by (alertname, namespace) (ALERTS{alertstate="firing", instance=""})
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 3m30s
        exp_samples:
          - {labels: '{alertname="ThreadPoolFailing", namespace="above"}', value: 1}
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="ThreadPoolFailing", namespace="above"}', value: 1}

  - name: A quarter of the instances, however many processes each has
    interval: 30s
    input_series:
      - {series: 'threadpool_report_age_seconds{namespace="one-in-4", instance="a"}', values: 60x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-4", instance="b"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-4", instance="c"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-4", instance="d"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-4", instance="b", process_index="1"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-5", instance="a"}', values: 60x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-5", instance="a", process_index="1"}', values: 60x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-5", instance="b"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-5", instance="c"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-5", instance="d"}', values: 1x30}
      - {series: 'threadpool_report_age_seconds{namespace="one-in-5", instance="e"}', values: 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="ThreadPoolFailing", namespace="one-in-4"}', value: 1}

  - name: A stalled pool
    interval: 30s
    input_series:
      - {series: 'threadpool_report_age_seconds{namespace="stalled", instance="a"}', values: 1x30}
      - {series: 'threadpool_oldest_queued_task_seconds{namespace="stalled", instance="a"}', values: 31+30x30}
      - {series: 'threadpool_stuck_after_seconds{namespace="stalled", instance="a"}', values: 30x30}
      - {series: 'threadpool_completed_tasks_total{namespace="stalled", instance="a"}', values: 5x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m30s
        exp_samples:
          - {labels: '{alertname="ThreadPoolFailing", namespace="stalled"}', value: 1}
