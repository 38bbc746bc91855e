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

{{/* What the monitor's pod and the test's share. It ends inside the container, for more to follow. */}}
{{- define "ragmeter.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- range $key := list "serviceAccountName" "nodeSelector" "affinity" "tolerations" }}
{{- with get $.Values $key }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- $volumes := include "ragmeter.volumes" . | fromYaml }}
volumes:
  - name: tmp
    emptyDir:
      sizeLimit: 64Mi
  {{- range $name, $source := $volumes }}
  - name: {{ $name }}
    {{- toYaml $source | nindent 4 }}
  {{- end }}
  {{- with .Values.extraVolumes }}{{ toYaml . | nindent 2 }}{{ end }}
containers:
  - name: ragmeter
    image: "{{ required "set image.repository to the image that you built from the Dockerfile" .Values.image.repository }}:{{ include "ragmeter.text" (.Values.image.tag | default .Chart.AppVersion) }}"
    imagePullPolicy: {{ .Values.image.pullPolicy }}
    securityContext: {{- toYaml .Values.securityContext | nindent 6 }}
    resources: {{- toYaml .Values.resources | nindent 6 }}
    terminationMessagePolicy: FallbackToLogsOnError
    env: {{- include "ragmeter.env" . | nindent 6 }}
    {{- with .Values.secrets.env }}
    envFrom:
      {{- range . }}
      - secretRef:
          name: {{ quote . }}
      {{- end }}
    {{- end }}
    volumeMounts:
      - name: tmp
        mountPath: /tmp
      {{- /* Whole folders, since Kubernetes never updates a subPath. */}}
      {{- range $name, $_ := $volumes }}
      - name: {{ $name }}
        mountPath: /etc/ragmeter/{{ $name }}
        readOnly: true
      {{- end }}
      {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 6 }}{{ end }}
{{- end -}}

{{/* Of a Secret, only the keys in use: an authority's often holds its private key too. */}}
{{- define "ragmeter.volumes" -}}
settings:
  configMap:
    name: {{ include "ragmeter.name" . }}
{{- with .Values.goldenSet.configMap }}
golden-set:
  configMap:
    name: {{ quote . }}
{{- end }}
{{- range $name, $secret := dict "kafka-ca" .Values.secrets.kafkaCa "kafka-certificate" .Values.secrets.kafkaCertificate }}
{{- if $secret.name }}
{{ $name }}:
  secret:
    secretName: {{ quote $secret.name }}
    defaultMode: 288 # 0440
    items:
      {{- range omit $secret "name" | values | uniq | sortAlpha }}
      - key: {{ quote . }}
        path: {{ quote . }}
      {{- end }}
{{- end }}
{{- end }}
{{- end -}}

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
