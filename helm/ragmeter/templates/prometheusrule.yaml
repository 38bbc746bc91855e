{{- $alerts := include "ragmeter.alerts" . | fromYaml }}
{{- if include "ragmeter.operator" . }}
{{- $selection := include "ragmeter.selection" (dict "top" . "kind" "rule") | fromJson }}
{{- $recording := include "ragmeter.ruleFile" (dict "top" . "file" "recording-rules") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "ragmeter.metadata" (dict "top" . "labels" $selection.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $recording.groups | nindent 4 }}
    {{- if and (eq .Values.alerts.via "prometheus") $alerts.groups }}
    {{- toYaml $alerts.groups | nindent 4 }}
    {{- end }}
{{- end }}
