{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "ragmeter.metadata" (dict "top" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "ragmeter.monitorLabels" . | nindent 6 }}
{{- end }}
