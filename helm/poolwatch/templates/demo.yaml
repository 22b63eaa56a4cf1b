{{- if .Values.demo.enabled }}
{{- $_ := set .Values.sidecar "metricPrefix" .Values.metricPrefix }}
{{ include "poolwatch.policy" . }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "poolwatch.chart.name" . }}-demo
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "poolwatch.chart.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.demo.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: takeout
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: takeout
        app.kubernetes.io/instance: {{ quote .Release.Name }}
        {{- include "poolwatch.labels" . | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: takeout
        {{- include "poolwatch.annotations" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- with .Values.demo.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with include "poolwatch.initContainers" . }}
      initContainers:
        {{- . | nindent 8 }}
      {{- end }}
      containers:
        - name: takeout
          image: {{ include "poolwatch.internal.image" (dict "image" .Values.demo.image "key" "demo.image" "version" .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.demo.image.pullPolicy }}
          args: ["--scenario={{ .Values.demo.scenario }}"]
          env:
            {{- include "poolwatch.env" . | nindent 12 }}
          volumeMounts:
            {{- include "poolwatch.volumeMounts" . | nindent 12 }}
          resources:
            requests: {cpu: 20m, memory: 16Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
        {{- include "poolwatch.containers" . | nindent 8 }}
      volumes:
        {{- include "poolwatch.volumes" . | nindent 8 }}
{{- end }}
