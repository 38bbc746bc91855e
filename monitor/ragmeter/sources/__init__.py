"""Where records come from: Kafka topics and files."""
