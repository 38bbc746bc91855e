# An OpenTelemetry Collector (contrib) that sends traces to ragmeter with their text, and to your
# other backends without it. See docs/traces.md.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC_ADDRESS:-localhost:4317}
      http:
        endpoint: ${env:OTLP_HTTP_ADDRESS:-localhost:4318}

processors:
  batch:
    send_batch_size: 512
    send_batch_max_size: 512

  # A chain repeats its documents in every prompt. ragmeter reads none of these copies, and a
  # record that is too large for the topic is lost whole.
  transform/for_ragmeter:
    error_mode: ignore
    trace_statements:
      - delete_matching_keys(span.attributes, "^(llm\\.(input_messages|prompts|prompt_template|tools)|embedding\\.embeddings|gen_ai\\.(input\\.messages|prompt|system_instructions))")
      - delete_key(span.attributes, "input.value") where span.attributes["openinference.span.kind"] != nil and span.attributes["openinference.span.kind"] != "RETRIEVER"
      - delete_matching_keys(span.attributes, "^gen_ai\\.task\\.(input|output)$") where span.attributes["traceloop.entity.input"] != nil
      - delete_key(span.attributes, "traceloop.entity.input") where span.attributes["gen_ai.operation.name"] == "execute_task"

  # Prompts, chain outputs and tool results hold the documents too, so all of them go.
  transform/without_text:
    error_mode: propagate # a span that could not be cleaned is not sent
    trace_statements:
      - context: span
        statements:
          - delete_matching_keys(span.attributes, "^(input|output)\\.value$")
          - delete_matching_keys(span.attributes, "document\\.(content|metadata)$|^reranker\\.query$|^embedding\\.embeddings")
          - delete_matching_keys(span.attributes, "^llm\\.(input_messages|output_messages|prompts|choices|prompt_template|function_call|invocation_parameters)")
          - delete_matching_keys(span.attributes, "^(traceloop\\.entity|gen_ai\\.task|haystack\\.(component|pipeline))\\.(input|output)")
          - delete_matching_keys(span.attributes, "^gen_ai\\.((input|output)\\.messages|prompt|completion|system_instructions|retrieval\\.(documents|query)|tool\\.call\\.(arguments|result))")
      - context: spanevent
        statements:
          - keep_matching_keys(spanevent.attributes, "^(db\\.(query|search)\\.result\\.)?(id|score|distance)$") where IsMatch(spanevent.name, "^db\\.(query|search)\\.result")
          - delete_matching_keys(spanevent.attributes, "^gen_ai\\.(prompt|completion|(input|output)\\.messages)")

exporters:
  kafka/ragmeter:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    traces:
      topic: ${env:KAFKA_TOPIC:-retrieval-events}
      encoding: ${env:KAFKA_ENCODING:-otlp_proto}
    # Brings a retrieval and its answer to the same replica.
    partition_traces_by_id: true
    producer:
      compression: zstd
      max_message_bytes: 8000000 # before compression
      required_acks: -1

  # Put your own exporters in place of this one.
  file/yours:
    path: ${env:OTHER_TRACES_FILE:-/dev/null}

service:
  pipelines:
    traces/ragmeter:
      receivers: [otlp]
      processors: [transform/for_ragmeter, batch]
      exporters: [kafka/ragmeter]
    traces/yours:
      receivers: [otlp]
      processors: [transform/without_text, batch]
      exporters: [file/yours]
