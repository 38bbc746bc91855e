{{- /*
Grafana keeps a provisioned rule until a file tells it to delete it. So when the alerts move back to
Prometheus, or the release is uninstalled, this ConfigMap stays and holds such a file.
*/ -}}
{{- $metadata := include "ragmeter.grafanaMetadata" (dict "top" . "suffix" "alerts" "labels" .Values.grafana.alerts.labels) | fromYaml }}
{{- /* The sidecar puts every release's file in one folder. */}}
{{- $file := printf "%s.%s.yaml" .Release.Namespace (include "ragmeter.name" .) }}
{{- $inGrafana := eq .Values.alerts.via "grafana" }}
{{- $existing := lookup "v1" "ConfigMap" $metadata.namespace $metadata.name }}
{{- if or $inGrafana (dig "data" $file "" $existing) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $metadata | nindent 2 }}
data:
  {{ $file }}: |
    {{- include (ternary "ragmeter.alerts" "ragmeter.grafanaDeletions" $inGrafana) . | nindent 4 }}
{{- end }}
{{- /* Not without a cluster: `helm template | kubectl apply` would apply the hook at once. */}}
{{- if and $inGrafana (lookup "v1" "ConfigMap" .Release.Namespace "") }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $metadata | nindent 2 }}
  annotations:
    helm.sh/hook: post-delete
    # A later install of this release takes the ConfigMap over.
    meta.helm.sh/release-name: {{ quote .Release.Name }}
    meta.helm.sh/release-namespace: {{ quote .Release.Namespace }}
data:
  {{ $file }}: |
    {{- include "ragmeter.grafanaDeletions" . | nindent 4 }}
{{- end }}
