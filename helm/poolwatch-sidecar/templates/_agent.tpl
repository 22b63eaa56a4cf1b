{{/* For the pod's initContainers and its containers. `mode` decides which of them has the agent. */}}
{{- define "poolwatch.initContainers" -}}
{{- if eq (include "poolwatch.internal.mode" .) "native" -}}
{{ include "poolwatch.internal.agent" . }}
  restartPolicy: Always
{{- end -}}
{{- end -}}

{{- define "poolwatch.containers" -}}
{{- if eq (include "poolwatch.internal.mode" .) "ordinary" -}}
{{ include "poolwatch.internal.agent" . }}
{{- end -}}
{{- end -}}

{{/*
The agent has no probes. A failing startup probe would hold the application back, a readiness probe
would take the whole pod out of its Services, and so would each restart by a liveness probe.

There are no free-form flags, because a mistyped one would crash-loop the pod. Paths are variables
and not flags, so that the CLI finds them under `kubectl exec`.
*/}}
{{- define "poolwatch.internal.agent" -}}
{{- $values := include "poolwatch.internal.values" . | fromYaml -}}
{{- if eq (int $values.metricsPort) (int $values.controlPort) -}}
  {{- fail (printf "poolwatch: %s.metricsPort and controlPort must differ" $values.valuesKey) -}}
{{- end -}}
- name: poolwatch
  image: {{ include "poolwatch.internal.image" (dict "image" $values.image "key" (print $values.valuesKey ".image") "version" $values.appVersion) | quote }}
  imagePullPolicy: {{ $values.image.pullPolicy }}
  args:
    - agent
    - --metrics-listen=:{{ int $values.metricsPort }}
    - --control-listen=127.0.0.1:{{ int $values.controlPort }}
    - --metric-prefix={{ $values.metricPrefix }}
    - --max-series={{ int $values.maxSeries }}
    - --max-clients={{ int $values.maxClients }}
    - --confirm-timeout={{ $values.confirmTimeout }}
  env:
    - name: POOLWATCH_SOCKET
      value: /run/poolwatch/agent.sock
    - name: POOLWATCH_STATE_DIR
      value: /var/lib/poolwatch/state
    - name: POOLWATCH_POLICY
      value: /etc/poolwatch/policy/policy.yaml
    {{- with $values.region }}
    - name: POOLWATCH_REGION
      value: {{ quote . }}
    {{- end }}
    {{- if $values.token.secretName }}
    - name: POOLWATCH_TOKEN_FILE
      value: /etc/poolwatch/token/{{ $values.token.key }}
    {{- end }}
  ports:
    - name: poolwatch
      containerPort: {{ int $values.metricsPort }}
  resources:
    {{- toYaml $values.resources | nindent 4 }}
  securityContext:
    {{- toYaml $values.securityContext | nindent 4 }}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
    - name: poolwatch-socket
      mountPath: /run/poolwatch
    - name: poolwatch-state
      mountPath: /var/lib/poolwatch
    - name: poolwatch-policy
      mountPath: /etc/poolwatch/policy
      readOnly: true
    {{- if $values.token.secretName }}
    - name: poolwatch-token
      mountPath: /etc/poolwatch/token
      readOnly: true
    {{- end }}
{{- end -}}
