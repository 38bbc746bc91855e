route:
  receiver: nobody
  group_by: [alertname, namespace, job, pipeline]

receivers:
  # Alerts show at http://localhost:9093. Add slack_configs or webhook_configs here to be told.
  - name: nobody
