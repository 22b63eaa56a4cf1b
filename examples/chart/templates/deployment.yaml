apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
        {{- include "poolwatch.labels" . | nindent 8 }}
      annotations:
        {{- include "poolwatch.annotations" . | nindent 8 }}
    spec:
      initContainers:
        {{- include "poolwatch.initContainers" . | nindent 8 }}
      containers:
        - name: shop
          image: {{ required "set image to your application's" .Values.image | quote }}
          env:
            {{- include "poolwatch.env" . | nindent 12 }}
          volumeMounts:
            {{- include "poolwatch.volumeMounts" . | nindent 12 }}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
        {{- include "poolwatch.containers" . | nindent 8 }}
      volumes:
        {{- include "poolwatch.volumes" . | nindent 8 }}
