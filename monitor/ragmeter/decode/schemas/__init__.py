"""Avro and Protobuf records, whose schemas are in a Schema Registry."""
