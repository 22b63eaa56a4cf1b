{{ include "poolwatch.policy" . }}
