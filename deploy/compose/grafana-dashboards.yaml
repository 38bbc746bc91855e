apiVersion: 1

providers:
  - name: ragmeter
    type: file
    options:
      path: /etc/ragmeter/dashboards
