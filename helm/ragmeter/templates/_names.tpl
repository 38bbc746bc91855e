{{/* The name of the objects, and so of the scrape job. It leaves room for a suffix. */}}
{{- define "ragmeter.name" -}}
{{- $name := ternary .Release.Name (printf "%s-ragmeter" .Release.Name) (contains "ragmeter" .Release.Name) -}}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,52}$" $name) -}}
{{- $name = printf "ragmeter-%s" (sha256sum .Release.Name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "ragmeter.releaseLabels" -}}
app.kubernetes.io/name: ragmeter
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end -}}

{{/* Selects the monitor's pods, and not the test's. */}}
{{- define "ragmeter.monitorLabels" -}}
{{ include "ragmeter.releaseLabels" . }}
app.kubernetes.io/component: monitor
{{- end -}}

{{/* Takes the root as `top`, and optionally `suffix` and further `labels`. */}}
{{- define "ragmeter.metadata" -}}
{{- $labels := include "ragmeter.releaseLabels" .top | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" .top.Chart.AppVersion -}}
{{- $_ = set $labels "app.kubernetes.io/managed-by" .top.Release.Service -}}
{{- range $key, $value := .labels }}{{ $_ = set $labels $key (include "ragmeter.text" $value) }}{{ end -}}
name: {{ include "ragmeter.name" .top }}{{ with .suffix }}-{{ . }}{{ end }}
namespace: {{ quote .top.Release.Namespace }}
labels: {{- toYaml $labels | nindent 2 }}
{{- end -}}

{{/* The same, for a ConfigMap that Grafana's sidecar reads. Releases may share its namespace. */}}
{{- define "ragmeter.grafanaMetadata" -}}
{{- $metadata := include "ragmeter.metadata" . | fromYaml -}}
{{- $own := .top.Release.Namespace -}}
{{- $namespace := .top.Values.grafana.namespace | default $own -}}
{{- if ne $namespace $own -}}
{{- $_ := set $metadata "name" (printf "%s.%s" $own $metadata.name) -}}
{{- $_ = set $metadata "namespace" $namespace -}}
{{- end -}}
{{- toYaml $metadata -}}
{{- end -}}

{{/* Helm makes numbers and booleans of some text, and toString would write 1e+06. */}}
{{- define "ragmeter.text" -}}
{{- ternary . (toJson .) (kindIs "string" .) -}}
{{- end -}}

{{- define "ragmeter.strings" -}}
{{- $strings := dict -}}
{{- range $key, $value := . }}{{ $_ := set $strings $key (include "ragmeter.text" $value) }}{{ end -}}
{{- toYaml $strings -}}
{{- end -}}
