"""Where results go: Prometheus, OpenTelemetry and Kafka topics. Each is a `Sink`."""
