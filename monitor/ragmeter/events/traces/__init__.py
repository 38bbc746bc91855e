"""Events from OpenTelemetry traces."""
