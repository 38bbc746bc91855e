{{- $dashboards := .Values.grafana.dashboards }}
{{- if $dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $suffix := base $path | trimPrefix "ragmeter-" | trimSuffix ".json" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ragmeter.grafanaMetadata" (dict "top" $ "suffix" $suffix "labels" $dashboards.labels) | nindent 2 }}
  {{- with $dashboards.annotations }}
  annotations: {{- include "ragmeter.strings" . | nindent 4 }}
  {{- end }}
data: {{- ($.Files.Glob $path).AsConfig | nindent 2 }}
{{- end }}
{{- end }}
