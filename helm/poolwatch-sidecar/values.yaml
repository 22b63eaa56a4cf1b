# With false, every include gives nothing.
enabled: true

image:
  # Required: where you pushed the agent's image.
  repository: ""
  # Empty: this chart's appVersion.
  tag: ""
  # "sha256:...", in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent

# The `application` label of the metrics, and what a policy entry matches. Empty: your chart's name.
application: ""
# The `region` label of the pods and their metrics, and the region whose share the agent takes.
region: ""

# A change reaches the running pods, and restarts none.
policy:
  pools: []

# native: an init container that starts before the application and stops after it.
# ordinary: a container like any other, for Kubernetes before 1.29.
# auto: native where the cluster has it.
mode: auto

# A Secret of yours with the control API's token. Without one, each agent makes its own.
token:
  secretName: ""
  key: token

# For a Prometheus that finds pods by prometheus.io/ annotations, with no operator.
scrapeAnnotations: false
metricPrefix: threadpool
metricsPort: 9745
# On the pod's loopback only.
controlPort: 9746
# How long a pool has to confirm a change.
confirmTimeout: 2s

# The memory limit holds the agent at these two limits. Raise it in proportion with them.
maxSeries: 25000
maxClients: 128
resources:
  requests:
    cpu: 5m
    memory: 16Mi
  limits:
    memory: 128Mi

# Any user will do. Where the platform assigns one, set runAsUser and runAsGroup to null.
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault
