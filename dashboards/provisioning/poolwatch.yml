# For Grafana's provisioning/dashboards directory. Copy dashboards/*.json to the path below.
apiVersion: 1
providers:
  - name: poolwatch
    folder: poolwatch
    type: file
    options:
      path: /var/lib/grafana/poolwatch
