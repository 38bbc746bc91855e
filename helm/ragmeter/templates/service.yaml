apiVersion: v1
kind: Service
metadata: {{- include "ragmeter.metadata" (dict "top" .) | nindent 2 }}
spec:
  # A replica that has lost Kafka is not ready, and its series are what says so.
  publishNotReadyAddresses: true
  selector: {{- include "ragmeter.monitorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: {{ include "ragmeter.port" . }}
      targetPort: http
