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
      # A large golden set is kept here, twice while it is reloaded.
      sizeLimit: 3Gi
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
{{- with .Values.kafkaToken.audience }}
kafka-token:
  projected:
    sources:
      - serviceAccountToken:
          audience: {{ quote . }}
          path: token
{{- end }}
{{- range $secret := include "ragmeter.secrets" . | fromJsonArray }}
{{- with $secret.folder }}
{{ . }}:
  secret:
    secretName: {{ quote $secret.name }}
    defaultMode: 288 # 0440
    items:
      {{- range values $secret.keys | uniq | sortAlpha }}
      - key: {{ quote . }}
        path: {{ quote . }}
      {{- end }}
{{- end }}
{{- end }}
{{- end -}}
