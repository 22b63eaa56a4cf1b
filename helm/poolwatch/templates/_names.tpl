{{/* It holds "poolwatch" because it becomes the `job` label, by which an alert knows an agent. */}}
{{- define "poolwatch.chart.name" -}}
{{- if contains "poolwatch" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-poolwatch{{ end -}}
{{- end -}}

{{- define "poolwatch.chart.labels" -}}
{{- $own := dict "app.kubernetes.io/name" .Chart.Name "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/version" .Chart.AppVersion "app.kubernetes.io/managed-by" .Release.Service -}}
{{- merge $own .Values.labels | toYaml -}}
{{- end -}}

{{/* "true" or nothing, from (list CONTEXT ENABLED KIND), for a kind of the Prometheus operator. */}}
{{- define "poolwatch.chart.wanted" -}}
{{- $enabled := index . 1 | toString -}}
{{- $known := (first .).Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" (last .)) -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") $known) }}true{{ end -}}
{{- end -}}

{{/* A file's text with the metrics renamed, from (list CONTEXT PATH). */}}
{{- define "poolwatch.chart.file" -}}
{{- $context := first . -}}
{{- $context.Files.Get (last .) | replace "threadpool_" (print (regexReplaceAll "_+$" $context.Values.metricPrefix "") "_") -}}
{{- end -}}
