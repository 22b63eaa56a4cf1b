{{/* The groups of alerts/*.rules.yml as YAML, changed as the values say. */}}
{{- define "poolwatch.chart.ruleGroups" -}}
{{- $options := .Values.rules -}}
{{- $groups := list -}}
{{- $alerts := list -}}
{{- $thresholds := list -}}
{{- range $path, $_ := .Files.Glob "alerts/*.rules.yml" -}}
  {{- $text := include "poolwatch.chart.file" (list $ $path) -}}
  {{- range regexFindAll "[0-9] # [a-z_]+" $text -1 -}}
    {{- $thresholds = append $thresholds (splitList " " . | last) -}}
  {{- end -}}
  {{- range $name, $value := $options.thresholds -}}
    {{- $text = regexReplaceAllLiteral (printf "[0-9.]+ # %s\\b" $name) $text (printf "%v # %s" $value $name) -}}
  {{- end -}}
  {{- range $group := (fromYaml $text).groups -}}
    {{- $rules := list -}}
    {{- range $rule := $group.rules -}}
      {{- if $rule.alert -}}
        {{- $alerts = append $alerts $rule.alert -}}
        {{- $_ := set $rule "labels" (merge (dict) $options.alertLabels $rule.labels) -}}
        {{- with $options.runbookUrl -}}
          {{- $_ := set $rule.annotations "runbook_url" (regexReplaceAllLiteral "^[^#]+" $rule.annotations.runbook_url .) -}}
        {{- end -}}
      {{- end -}}
      {{- if not (has $rule.alert $options.disabled) -}}
        {{- $rules = append $rules $rule -}}
      {{- end -}}
    {{- end -}}
    {{- $groups = append $groups (set $group "rules" $rules) -}}
  {{- end -}}
{{- else -}}
  {{- fail "poolwatch: the chart has no alerts/; use it from a whole checkout, or from `helm package`" -}}
{{- end -}}
{{- include "poolwatch.chart.mustBeAmong" (list "rules.thresholds" (keys $options.thresholds) $thresholds) -}}
{{- include "poolwatch.chart.mustBeAmong" (list "rules.disabled" $options.disabled $alerts) -}}
{{- toYaml $groups -}}
{{- end -}}

{{/* Fails on a mistyped name, given (list KEY NAMES KNOWN_NAMES). */}}
{{- define "poolwatch.chart.mustBeAmong" -}}
{{- range $name := index . 1 -}}
  {{- if not (has $name (last $)) -}}
    {{- fail (printf "poolwatch: %s: there is no %q; there are: %s" (first $) $name (last $ | uniq | sortAlpha | join ", ")) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
