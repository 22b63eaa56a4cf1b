apiVersion: v2
name: poolwatch-sidecar
description: Includes that add the poolwatch agent to the pods of your own chart
type: library
version: 0.1.0
appVersion: 0.1.0
annotations:
  # The includes find this chart's values by this, under whatever alias it has.
  poolwatch: sidecar
