apiVersion: v2
name: poolwatch
description: Scraping, alerts and dashboards for all poolwatch agents of a cluster, and a demo
type: application
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: poolwatch-sidecar
    version: 0.1.0
    alias: sidecar
