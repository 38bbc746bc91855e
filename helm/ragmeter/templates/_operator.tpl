{{/* Not empty if the chart makes the Prometheus Operator's objects. */}}
{{- define "ragmeter.operator" -}}
{{- $apis := .Capabilities.APIVersions -}}
{{- $present := and ($apis.Has "monitoring.coreos.com/v1/ServiceMonitor") ($apis.Has "monitoring.coreos.com/v1/PrometheusRule") -}}
{{- $wanted := toString .Values.prometheus.operator -}}
{{- if or (eq $wanted "true") (and (eq $wanted "auto") $present) }}yes{{ end -}}
{{- end -}}

{{/* A template cannot catch a refusal, but Helm's message quotes its name. */}}
{{- define "if you may not list Prometheus objects, set prometheus.labels or prometheus.discover=false" -}}
{{- lookup "monitoring.coreos.com/v1" "Prometheus" "" "" | toJson -}}
{{- end -}}

{{/*
How an object comes to be selected. `kind` is serviceMonitor or rule. Gives its `labels`, and
for the first Prometheus that can select it, that `server` and the `namespaces` that it asks for.
*/}}
{{- define "ragmeter.selection" -}}
{{- $top := .top -}}
{{- $kind := .kind -}}
{{- $found := dict "labels" $top.Values.prometheus.labels -}}
{{- if and $top.Values.prometheus.discover (not $found.labels) ($top.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/Prometheus") -}}
  {{- $servers := include "if you may not list Prometheus objects, set prometheus.labels or prometheus.discover=false" $top | fromJson -}}
  {{- $candidates := list -}}
  {{- range $server := $servers.items -}}
    {{- $selector := get $server.spec (printf "%sSelector" $kind) -}}
    {{- $namespaces := get $server.spec (printf "%sNamespaceSelector" $kind) -}}
    {{- /* An empty selector matches all. An absent one matches no object, or only its own namespace. */ -}}
    {{- $near := eq $server.metadata.namespace $top.Release.Namespace -}}
    {{- if and (kindIs "map" $selector) (or $near (kindIs "map" $namespaces)) -}}
      {{- $labels := $selector.matchLabels | default dict -}}
      {{- range $selector.matchExpressions -}}
        {{- if eq .operator "In" }}{{ $_ := set $labels .key (first .values) }}{{ end -}}
        {{- if and (eq .operator "Exists") (not (hasKey $labels .key)) }}{{ $_ := set $labels .key "true" }}{{ end -}}
      {{- end -}}
      {{- $name := printf "%s/%s" $server.metadata.namespace $server.metadata.name -}}
      {{- $candidate := dict "labels" $labels "server" $name "namespaces" $namespaces -}}
      {{- /* One that searches only some namespaces is the last choice. */ -}}
      {{- if $namespaces -}}
        {{- $candidates = append $candidates $candidate -}}
      {{- else if not $found.server -}}
        {{- $found = $candidate -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if and $candidates (not $found.server) }}{{ $found = first $candidates }}{{ end -}}
{{- end -}}
{{- toJson $found -}}
{{- end -}}
