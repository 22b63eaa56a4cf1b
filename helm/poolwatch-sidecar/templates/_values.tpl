{{/*
This chart's values as YAML, given the context of the chart that depends on it. They are taken only
from under the dependency's name, because that is where Helm holds them against values.schema.json.
*/}}
{{- define "poolwatch.internal.values" -}}
{{- $values := dict -}}
{{- range $name, $subchart := .Subcharts -}}
  {{- if and $subchart.Chart.Annotations (eq (index $subchart.Chart.Annotations "poolwatch") "sidecar") -}}
    {{- $values = deepCopy (index $.Values $name) -}}
    {{- $_ := set $values "valuesKey" $name -}}
    {{- $_ := set $values "appVersion" $subchart.Chart.AppVersion -}}
  {{- end -}}
{{- end -}}
{{- if not $values -}}
  {{- fail "poolwatch: give the include the top context ($) of a chart that has poolwatch-sidecar among its dependencies" -}}
{{- end -}}
{{- range $key := list "poolwatch" "poolwatch-sidecar" -}}
  {{- if and (index $.Values $key | default dict).policy (not (hasKey $.Subcharts $key)) -}}
    {{- fail (printf "poolwatch: the values under %q would be ignored; move them under %q" $key $values.valuesKey) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $values -}}
{{- end -}}

{{/* An image's reference, from (dict "image" ... "key" ... "version" ...). */}}
{{- define "poolwatch.internal.image" -}}
{{- required (printf "poolwatch: set %s.repository to where you pushed the image" .key) .image.repository -}}
{{- if .image.digest }}@{{ .image.digest }}{{ else }}:{{ .image.tag | default .version }}{{ end -}}
{{- end -}}

{{/* "native", "ordinary", or nothing while the sidecar is not enabled. */}}
{{- define "poolwatch.internal.mode" -}}
{{- $values := include "poolwatch.internal.values" . | fromYaml -}}
{{- if not $values.enabled -}}
{{- else if ne $values.mode "auto" -}}
{{ $values.mode }}
{{- else -}}
{{ semverCompare ">=1.29.0-0" .Capabilities.KubeVersion.Version | ternary "native" "ordinary" }}
{{- end -}}
{{- end -}}
