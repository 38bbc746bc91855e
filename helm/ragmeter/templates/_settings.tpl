{{/* The settings file: `config`, and the paths of what the chart mounts. */}}
{{- define "ragmeter.settings" -}}
{{- $settings := deepCopy .Values.config -}}
{{- $kafka := $settings.kafka | default dict -}}
{{- $_ := required "set config.kafka.bootstrap_servers to your brokers' host:port" $kafka.bootstrap_servers -}}
{{- $_ = set $kafka "group_id" ($kafka.group_id | default (include "ragmeter.name" .)) -}}
{{- range $setting, $file := include "ragmeter.files" . | fromYaml -}}
  {{- $path := splitList "." $setting -}}
  {{- $section := $settings -}}
  {{- range initial $path -}}
    {{- $section = get (set $section . (get $section . | default dict)) . -}}
  {{- end -}}
  {{- $_ := set $section (last $path) (printf "/etc/ragmeter/%s" $file) -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end -}}

{{/* The mounted files, by the setting that names each. */}}
{{- define "ragmeter.files" -}}
{{- range $secret := include "ragmeter.secrets" . | fromJsonArray }}
{{- if $secret.folder }}
{{- range $setting, $key := $secret.keys }}
{{ $setting }}: {{ printf "%s/%s" $secret.folder $key | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.goldenSet.configMap }}
scoring.golden_set: {{ printf "golden-set/%s" .Values.goldenSet.key | quote }}
{{- end }}
{{- if .Values.kafkaToken.audience }}
kafka.sasl.oauth.token_file: kafka-token/token
{{- end }}
{{- end -}}

{{- define "ragmeter.port" -}}
{{- dig "http" "port" 0 .Values.config | default 9464 | int -}}
{{- end -}}

{{/* The settings that come as variables: the pod's address, the collector and credentials. */}}
{{- define "ragmeter.env" -}}
- name: RAGMETER_HTTP__HOST
  {{- with dig "http" "host" "" .Values.config }}
  value: {{ quote . }}
  {{- else }}
  valueFrom:
    fieldRef:
      fieldPath: status.podIP
  {{- end }}
{{- $plain := dict "RAGMETER_CONFIG" "/etc/ragmeter/settings/ragmeter.yaml" }}
{{- with .Values.otlp.endpoint }}
{{- $plain = merge $plain (dict "OTEL_EXPORTER_OTLP_ENDPOINT" . "OTEL_EXPORTER_OTLP_PROTOCOL" $.Values.otlp.protocol) }}
{{- end }}
{{- range $name, $value := merge $plain .Values.env }}
- name: {{ quote $name }}
  value: {{ include "ragmeter.text" $value | quote }}
{{- end }}
{{- include "ragmeter.secretVariables" . }}
{{- end -}}
