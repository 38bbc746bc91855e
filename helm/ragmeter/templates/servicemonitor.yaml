{{- if include "ragmeter.operator" . }}
{{- $selection := include "ragmeter.selection" (dict "top" . "kind" "serviceMonitor") | fromJson }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "ragmeter.metadata" (dict "top" . "labels" $selection.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "ragmeter.releaseLabels" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.prometheus.scrapeInterval }}
{{- end }}
