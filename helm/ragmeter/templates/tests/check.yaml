apiVersion: v1
kind: Pod
metadata: {{- include "ragmeter.metadata" (dict "top" . "suffix" "check" "labels" .Values.podLabels) | nindent 2 }}
  {{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
  annotations: {{- include "ragmeter.strings" (merge $hook .Values.podAnnotations) | nindent 4 }}
spec:
  restartPolicy: Never
  {{- include "ragmeter.pod" . | nindent 2 }}
      args:
        - check
        {{- with .Values.prometheus.url }}
        - {{ printf "--prometheus=%s" . | quote }}
        - {{ printf "--selector=%s" (include "ragmeter.seriesSelector" $) | quote }}
        {{- end }}
