apiVersion: v2
name: shop
description: An application's own chart, with the poolwatch sidecar added
version: 0.1.0
dependencies:
  - name: poolwatch-sidecar
    version: 0.1.0
    repository: file://../../helm/poolwatch-sidecar
    alias: poolwatch
