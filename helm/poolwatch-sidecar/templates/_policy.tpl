{{- define "poolwatch.internal.policyName" -}}
{{ printf "%s-%s-policy" .Release.Name .Chart.Name | lower | replace "_" "-" }}
{{- end -}}

{{/* What the agent would refuse in an entry, and a JSON Schema cannot express. */}}
{{- define "poolwatch.internal.entryFault" -}}
{{- $sum := 0.0 -}}
{{- range .shares -}}
  {{- if hasSuffix "%" (toString .) -}}
    {{- $sum = trimAll "% " . | addf $sum -}}
  {{- end -}}
{{- end -}}
{{- $core := .core_threads | default 0 | toJson | trimAll "\"" | replace "_" "" | int -}}
{{- $max := .max_threads | default $core | toJson | trimAll "\"" | replace "_" "" | int -}}
{{- if gt $core $max -}}
core_threads {{ $core }} is above max_threads {{ $max }}
{{- else if and $sum (or (lt $sum 99.0) (gt $sum 101.0)) -}}
the shares add up to {{ $sum }}%, not 100%
{{- else if and .replicas (ne (keys .replicas | sortAlpha | toJson) (keys .shares | sortAlpha | toJson)) -}}
replicas and shares must name the same regions
{{- end -}}
{{- end -}}

{{/*
The policy's ConfigMap, as a manifest of its own. It exists also while the policy is empty, and
nothing of it is in the pod's template, so no change of the policy rolls the pods.
*/}}
{{- define "poolwatch.policy" -}}
{{- $values := include "poolwatch.internal.values" . | fromYaml -}}
{{- range $index, $entry := $values.policy.pools -}}
  {{- with include "poolwatch.internal.entryFault" $entry -}}
    {{- fail (printf "poolwatch: %s.policy.pools[%d], for %q: %s" $values.valuesKey $index $entry.pool .) -}}
  {{- end -}}
{{- end -}}
{{- if $values.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "poolwatch.internal.policyName" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/instance: {{ quote .Release.Name }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
data:
  policy.yaml: |
    {{- toYaml $values.policy | nindent 4 }}
{{- end -}}
{{- end -}}
