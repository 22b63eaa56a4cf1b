{{- /* Made before the test, so that a mistake in the values shows on any cluster. */ -}}
{{- $groups := include "poolwatch.chart.ruleGroups" . -}}
{{- if include "poolwatch.chart.wanted" (list . .Values.rules.enabled "PrometheusRule") }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "poolwatch.chart.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "poolwatch.chart.labels" . | nindent 4 }}
spec:
  groups:
    {{- $groups | nindent 4 }}
{{- end }}
