{{/* The settings file: `config`, and the paths of what the chart mounts. */}}
{{- define "ragmeter.settings" -}}
{{- $secrets := .Values.secrets -}}
{{- $settings := deepCopy .Values.config -}}
{{- $kafka := $settings.kafka | default dict -}}
{{- $_ := required "set config.kafka.bootstrap_servers to your brokers' host:port" $kafka.bootstrap_servers -}}
{{- $_ = set $kafka "group_id" ($kafka.group_id | default (include "ragmeter.name" .)) -}}
{{- $tls := $kafka.tls | default dict -}}
{{- if $secrets.kafkaCa.name -}}
{{- $_ = set $tls "ca_file" (printf "/etc/ragmeter/kafka-ca/%s" $secrets.kafkaCa.key) -}}
{{- end -}}
{{- if $secrets.kafkaCertificate.name -}}
{{- $_ = set $tls "cert_file" (printf "/etc/ragmeter/kafka-certificate/%s" $secrets.kafkaCertificate.certKey) -}}
{{- $_ = set $tls "key_file" (printf "/etc/ragmeter/kafka-certificate/%s" $secrets.kafkaCertificate.keyKey) -}}
{{- end -}}
{{- if $tls }}{{ $_ = set $kafka "tls" $tls }}{{ end -}}
{{- if .Values.goldenSet.configMap -}}
{{- $scoring := $settings.scoring | default dict -}}
{{- $_ = set $settings "scoring" (set $scoring "golden_set" (printf "/etc/ragmeter/golden-set/%s" .Values.goldenSet.key)) -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end -}}

{{- define "ragmeter.port" -}}
{{- dig "http" "port" 0 .Values.config | default 9464 | int -}}
{{- end -}}

{{/* The settings that come as variables: the pod's address, the collector and the Kafka user. */}}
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
{{- $user := .Values.secrets.kafkaUser }}
{{- if $user.name }}
{{- $keys := dict "PASSWORD" $user.passwordKey }}
{{- if not (dig "kafka" "sasl" "username" "" .Values.config) }}{{ $_ := set $keys "USERNAME" $user.usernameKey }}{{ end }}
{{- range $setting, $key := $keys }}
- name: RAGMETER_KAFKA__SASL__{{ $setting }}
  valueFrom:
    secretKeyRef:
      name: {{ quote $user.name }}
      key: {{ quote $key }}
{{- end }}
{{- end }}
{{- end -}}
