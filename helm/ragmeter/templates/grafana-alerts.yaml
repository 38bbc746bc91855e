{{- if eq .Values.alerts.via "grafana" }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ragmeter.metadata" (dict "top" . "suffix" "alerts" "labels" .Values.grafana.alerts.labels) | nindent 2 }}
data:
  {{- /* The sidecar puts every release's file in one folder. */}}
  {{ .Release.Namespace }}.{{ include "ragmeter.name" . }}.yaml: |
    {{- include "ragmeter.alerts" . | nindent 4 }}
{{- end }}
