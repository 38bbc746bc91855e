"""The two dashboards, built with Grafana's SDK."""
