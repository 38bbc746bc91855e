"""The source of the recording rules and alerts. `python -m grafana.rules` writes the files."""
