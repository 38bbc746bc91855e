"""Where results go: Prometheus, OpenTelemetry, Kafka topics and the terminal."""
