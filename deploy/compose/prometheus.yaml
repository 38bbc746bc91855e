global:
  scrape_interval: 15s

scrape_configs:
  - job_name: ragmeter
    static_configs:
      - targets: ["monitor:9464"]

rule_files:
  - rules/recording-rules.yaml
  - rules/prometheus-alerts.yaml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
