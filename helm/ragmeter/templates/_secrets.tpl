{{/*
What each entry of `secrets` stands for: a section of the settings, and by the entry's own fields
the settings there. An entry with a folder is mounted, and the others become variables.
*/}}
{{- define "ragmeter.secretUses" -}}
kafkaUser:
  section: kafka.sasl
  settings: {usernameKey: username, passwordKey: password}
kafkaCa:
  section: kafka.tls
  settings: {key: ca_file}
  folder: kafka-ca
kafkaCertificate:
  section: kafka.tls
  settings: {certKey: cert_file, keyKey: key_file}
  folder: kafka-certificate
kafkaOauth:
  section: kafka.sasl.oauth
  settings: {clientIdKey: client_id, clientSecretKey: client_secret}
kafkaOauthCa:
  section: kafka.sasl.oauth
  settings: {key: ca_file}
  folder: kafka-oauth-ca
schemaRegistryUser:
  section: events.schema_registry
  settings: {usernameKey: username, passwordKey: password}
schemaRegistryToken:
  section: events.schema_registry
  settings: {key: token}
schemaRegistryCa:
  section: events.schema_registry
  settings: {key: ca_file}
  folder: schema-registry-ca
schemaRegistryCertificate:
  section: events.schema_registry
  settings: {certKey: cert_file, keyKey: key_file}
  folder: schema-registry-certificate
{{- end -}}

{{/* The `secrets` in use, each with its `name`, its `folder` if any, and its `keys` by setting. */}}
{{- define "ragmeter.secrets" -}}
{{- $used := list -}}
{{- range $entry, $use := include "ragmeter.secretUses" . | fromYaml -}}
  {{- $secret := get $.Values.secrets $entry -}}
  {{- if $secret.name -}}
    {{- $keys := dict -}}
    {{- range $field, $setting := $use.settings -}}
      {{- $_ := set $keys (printf "%s.%s" $use.section $setting) (get $secret $field) -}}
    {{- end -}}
    {{- $used = append $used (dict "name" $secret.name "folder" $use.folder "keys" $keys) -}}
  {{- end -}}
{{- end -}}
{{- toJson $used -}}
{{- end -}}

{{/* Variables from Secrets. A user name or client id in `config` is not read from its Secret. */}}
{{- define "ragmeter.secretVariables" -}}
{{- range $secret := include "ragmeter.secrets" . | fromJsonArray }}
{{- range $setting, $key := $secret.keys }}
{{- $given := $.Values.config }}
{{- range splitList "." $setting }}{{ $given = get ($given | default dict) . }}{{ end }}
{{- if not (or $secret.folder $given) }}
- name: RAGMETER_{{ upper $setting | replace "." "__" }}
  valueFrom:
    secretKeyRef:
      name: {{ quote $secret.name }}
      key: {{ quote $key }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}
