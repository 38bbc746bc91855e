apiVersion: v1
kind: ConfigMap
metadata: {{- include "ragmeter.metadata" (dict "top" .) | nindent 2 }}
data:
  ragmeter.yaml: |
    {{- include "ragmeter.settings" . | nindent 4 }}
