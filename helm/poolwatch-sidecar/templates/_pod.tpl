{{/* For the pod's metadata.labels. The PodMonitor selects by the first, and copies the second. */}}
{{- define "poolwatch.labels" -}}
{{- if include "poolwatch.internal.mode" . -}}
poolwatch: agent
{{- with (include "poolwatch.internal.values" . | fromYaml).region }}
region: {{ quote . }}
{{- end }}
{{- end -}}
{{- end -}}

{{/* For the pod's metadata.annotations. */}}
{{- define "poolwatch.annotations" -}}
{{- $values := include "poolwatch.internal.values" . | fromYaml -}}
{{- if and $values.enabled $values.scrapeAnnotations -}}
prometheus.io/scrape: "true"
prometheus.io/port: {{ int $values.metricsPort | quote }}
prometheus.io/path: /metrics
{{- end -}}
{{- end -}}

{{/*
For the pod's volumes. A pod waits for a ConfigMap or Secret unless it is optional, and is evicted
for passing a sizeLimit; the agent must cause neither.
*/}}
{{- define "poolwatch.volumes" -}}
{{- if include "poolwatch.internal.mode" . -}}
- name: poolwatch-socket
  emptyDir:
    medium: Memory
- name: poolwatch-state
  emptyDir:
    medium: Memory
- name: poolwatch-policy
  configMap:
    name: {{ include "poolwatch.internal.policyName" . }}
    optional: true
{{- with (include "poolwatch.internal.values" . | fromYaml).token.secretName }}
- name: poolwatch-token
  secret:
    secretName: {{ quote . }}
    optional: true
{{- end }}
{{- end -}}
{{- end -}}

{{/* For the application's volumeMounts. Connecting to a socket needs no writable mount. */}}
{{- define "poolwatch.volumeMounts" -}}
{{- if include "poolwatch.internal.mode" . -}}
- name: poolwatch-socket
  mountPath: /run/poolwatch
  readOnly: true
{{- end -}}
{{- end -}}

{{/*
For the application's env. A chart with several applications passes
(dict "context" $ "application" "worker") in place of its context.
*/}}
{{- define "poolwatch.env" -}}
{{- $context := .context | default . -}}
{{- $values := include "poolwatch.internal.values" $context | fromYaml -}}
{{- if $values.enabled -}}
- name: POOLWATCH_SOCKET
  value: /run/poolwatch/agent.sock
- name: POOLWATCH_APPLICATION
  value: {{ coalesce .application $values.application $context.Chart.Name | replace "$" "$$" | quote }}
{{- end -}}
{{- end -}}
