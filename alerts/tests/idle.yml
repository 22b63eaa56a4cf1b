# Each namespace is a case of its own. A pool is busy from one task a second.
rule_files: [../pool.rules.yml]
evaluation_interval: 1m
tests:
  - name: A pool that is always busy goes idle
    interval: 1m
    input_series:
      - {series: 'threadpool_submitted_tasks_total{namespace="above"}', values: 0+61x300 18300x20}
      - {series: 'threadpool_report_age_seconds{namespace="above"}', values: 1x321}
      - {series: 'threadpool_submitted_tasks_total{namespace="below"}', values: 0+59x300 17700x20}
      - {series: 'threadpool_report_age_seconds{namespace="below"}', values: 1x321}
      - {series: 'threadpool_submitted_tasks_total{namespace="trickle"}', values: 0+600x300 180001+1x20}
      - {series: 'threadpool_report_age_seconds{namespace="trickle"}', values: 1x321}
      - {series: 'threadpool_submitted_tasks_total{namespace="often-idle"}', values: 0x60 0+600x239 143400x20}
      - {series: 'threadpool_report_age_seconds{namespace="often-idle"}', values: 1x321}
      - {series: 'threadpool_submitted_tasks_total{namespace="ended"}', values: 0+600x300 180000x20}
      - {series: 'threadpool_report_age_seconds{namespace="ended"}', values: 1x300 stale}
    promql_expr_test:
      - expr: &firing count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 5h13m
        exp_samples: []
      - expr: *firing
        eval_time: 5h16m
        exp_samples:
          - {labels: '{alertname="ThreadPoolIdle", namespace="above"}', value: 1}
