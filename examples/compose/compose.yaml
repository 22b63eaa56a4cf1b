# The takeout service and its agent, with Prometheus, Alertmanager and Grafana. For trying things
# out: Grafana has no login, and every port is on loopback.
#
#   docker compose -f examples/compose/compose.yaml up --build
name: poolwatch

x-poolwatch: &poolwatch
  build:
    context: ../..
    dockerfile: helm/Containerfile
    target: example
  volumes: ["socket:/run/poolwatch"]

services:
  agent:
    <<: *poolwatch
    command: [poolwatch, agent, --metrics-listen, ":9745"]

  takeout:
    <<: *poolwatch
    command: [takeout, --scenario, "${SCENARIO:-lunch}", --period, "600"]
    network_mode: none
    depends_on: [agent]

  prometheus:
    image: prom/prometheus:v2.42.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=native-histograms
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../alerts:/etc/prometheus/alerts:ro

  alertmanager:
    image: prom/alertmanager:v0.25.0
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../../alerts/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/poolwatch/fleet.json
      GF_PLUGINS_PREINSTALL: volkovlabs-echarts-panel
    volumes:
      - ./datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ../../dashboards/provisioning:/etc/grafana/provisioning/dashboards:ro
      - ../../dashboards:/var/lib/grafana/poolwatch:ro
    # Hides the generator, or Grafana would take each of its JSON files for a board.
    tmpfs: [/var/lib/grafana/poolwatch/generator]

volumes:
  socket:
