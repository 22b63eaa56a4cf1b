{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "poolwatch.chart.name" $ }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge (include "poolwatch.chart.labels" $ | fromYaml) $.Values.dashboards.labels | toYaml | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
data:
  {{- /* Grafana's sidecar puts the boards of all ConfigMaps into one directory. */}}
  poolwatch-{{ base $path }}: |
    {{- include "poolwatch.chart.file" (list $ $path) | trim | nindent 4 }}
{{- end }}
{{- end }}
