{{/* The matchers of this release's series. */}}
{{- define "ragmeter.seriesSelector" -}}
{{- .Values.alerts.selector | default (printf "job=%q, namespace=%q" (include "ragmeter.name" .) .Release.Namespace) -}}
{{- end -}}

{{/* A generated file with its tokens filled in. It is never a template: its {{ }} are Prometheus's. */}}
{{- define "ragmeter.ruleFile" -}}
{{- $top := .top -}}
{{- $alerts := $top.Values.alerts -}}
{{- $name := include "ragmeter.name" $top -}}
{{- $unique := printf "%s/%s" $top.Release.Namespace $name | sha256sum | trunc 8 -}}
{{- $top.Files.Get (printf "files/%s.yaml" .file)
  | replace "__SELECTOR__" (include "ragmeter.seriesSelector" $top)
  | replace "__NAME__" (printf "%s-%s" (trunc 22 $name) $unique)
  | replace "__MIN_DROP__" (toString $alerts.minDrop)
  | replace "__RUNBOOK_URL__" $alerts.runbookUrl
  | replace "__GRAFANA_URL__" (trimSuffix "/" $top.Values.grafana.url)
  | replace "__DATASOURCE_UID__" (quote $top.Values.grafana.alerts.datasourceUid) -}}
{{- end -}}

{{/* The alerts, for Prometheus or for Grafana, with the user's labels and overrides. */}}
{{- define "ragmeter.alerts" -}}
{{- $alerts := .Values.alerts -}}
{{- $file := include "ragmeter.ruleFile" (dict "top" . "file" (printf "%s-alerts" $alerts.via)) | fromYaml -}}
{{- $known := list -}}
{{- $groups := list -}}
{{- range $group := required "the alerts are not valid YAML with these values" $file.groups -}}
  {{- $kept := list -}}
  {{- range $rule := $group.rules -}}
    {{- $name := $rule.alert | default $rule.title -}}
    {{- $known = append $known $name -}}
    {{- $own := get $alerts.overrides $name | default dict -}}
    {{- range $labels := list $alerts.labels $own.labels (pick $own "severity") -}}
      {{- range $key, $value := $labels -}}
        {{- /* Grafana reads a single $ as one of its environment's variables. */ -}}
        {{- $_ := set $rule.labels $key (include "ragmeter.text" $value | replace "$" (ternary "$$" "$" (eq $alerts.via "grafana"))) -}}
      {{- end -}}
    {{- end -}}
    {{- with $own.for }}{{ $_ := set $rule "for" . }}{{ end -}}
    {{- if dig "enabled" true $own -}}
      {{- $kept = append $kept $rule -}}
    {{- else if $rule.uid -}}
      {{- /* Grafana keeps a provisioned rule until it is told to delete it. */ -}}
      {{- $_ := set $file "deleteRules" (append ($file.deleteRules | default list) (dict "orgId" $group.orgId "uid" $rule.uid)) -}}
    {{- end -}}
  {{- end -}}
  {{- if $kept }}{{ $groups = append $groups (set $group "rules" $kept) }}{{ end -}}
{{- end -}}
{{- $_ := set $file "groups" $groups -}}
{{- range $name, $_ := $alerts.overrides -}}
  {{- if not (has $name $known) -}}
    {{- fail (printf "alerts.overrides: there is no alert %s; there are %s" $name (uniq $known | join ", ")) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $file -}}
{{- end -}}

{{/* A provisioning file that deletes all of this release's rules from Grafana. */}}
{{- define "ragmeter.grafanaDeletions" -}}
{{- $file := include "ragmeter.ruleFile" (dict "top" . "file" "grafana-alerts") | fromYaml -}}
apiVersion: 1
deleteRules:
{{- range $group := $file.groups }}
{{- range $group.rules }}
  - {orgId: {{ $group.orgId }}, uid: {{ quote .uid }}}
{{- end }}
{{- end }}
{{- end -}}
