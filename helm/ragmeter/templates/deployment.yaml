apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ragmeter.metadata" (dict "top" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "ragmeter.monitorLabels" . | nindent 6 }}
  template:
    metadata:
      {{- $labels := merge (include "ragmeter.monitorLabels" . | fromYaml) .Values.podLabels }}
      labels: {{- include "ragmeter.strings" $labels | nindent 8 }}
      {{- $checksum := dict "checksum/settings" (include "ragmeter.settings" . | sha256sum) }}
      annotations: {{- include "ragmeter.strings" (merge $checksum .Values.podAnnotations) | nindent 8 }}
    spec:
      # A stop takes at most 50 seconds, when neither Kafka, the judge nor the collector answers.
      terminationGracePeriodSeconds: 60
      {{- include "ragmeter.pod" . | nindent 6 }}
          args: [run]
          ports:
            - name: http
              containerPort: {{ include "ragmeter.port" . }}
          # The port opens once the judge's library is loaded, which is slow on a busy node.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
