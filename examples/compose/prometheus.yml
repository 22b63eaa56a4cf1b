global:
  scrape_interval: 5s
  evaluation_interval: 5s
rule_files: [alerts/*.rules.yml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
scrape_configs:
  - job_name: poolwatch
    static_configs:
      - targets: ["agent:9745"]
