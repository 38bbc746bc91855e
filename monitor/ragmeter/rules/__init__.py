"""The recording rules and alerts, which `ragmeter rules` writes for Prometheus and Grafana."""
