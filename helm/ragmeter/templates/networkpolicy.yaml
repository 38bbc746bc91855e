{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "ragmeter.metadata" (dict "top" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "ragmeter.releaseLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: http
      {{- with $policy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with $policy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
