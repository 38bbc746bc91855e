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

  # A chain repeats its documents at every step. ragmeter reads a retriever's, the prompt that a
  # model was sent, and what each step returned. This drops the other copies.
  transform/for_ragmeter:
    error_mode: ignore
    trace_statements:
      - context: span
        statements:
          - delete_matching_keys(span.attributes, "^(llm[.](prompt_template|tools|invocation_parameters)|embedding[.]embeddings|gen_ai[.]tool[.]definitions|haystack[.].*(_spec|input_data|input_types)$|ai[.]prompt$)")
          - delete_matching_keys(span.attributes, "^gen_ai[.](task[.](input|output)|tool[.]call[.](arguments|result))$") where span.attributes["traceloop.entity.input"] != nil
          - delete_matching_keys(span.attributes, "^(input[.]value|llm[.]prompts.*)$") where span.attributes["llm.input_messages.0.message.role"] != nil
          - delete_key(span.attributes, "output.value") where span.attributes["llm.output_messages.0.message.role"] != nil
          - >-
            set(span.cache["kind"], Concat([span.attributes["openinference.span.kind"], span.attributes["gen_ai.operation.name"],
            span.attributes["langsmith.span.kind"], span.attributes["langfuse.observation.type"], span.attributes["mlflow.spanType"]], " "))
          - >-
            delete_matching_keys(span.attributes, "^(input[.]value|traceloop[.]entity[.]input|gen_ai[.](prompt|input[.]messages|system_instructions)|langfuse[.]observation[.]input|mlflow[.]spanInputs)$")
            where IsMatch(span.cache["kind"], "(?i)chain|agent|prompt|parser|workflow|execute_task|span|unknown")
          - >-
            delete_key(span.attributes, "traceloop.entity.input")
            where IsMatch(scope.name, "llamaindex") and not IsMatch(span.attributes["traceloop.entity.output"], "^[\\[](]|.{1,5}node)")
          - >-
            delete_matching_keys(span.attributes, "^((input|output)[.]value|traceloop[.]entity[.](input|output)|gen_ai[.]completion|langfuse[.]observation[.]output|mlflow[.]spanOutputs|haystack[.]component[.](input|output))$")
            where IsMatch(span.name, "PromptTemplate$|PromptBuilder|TextSplitter") or IsMatch(span.attributes["haystack.component.type"], "PromptBuilder|Embedder")
      - context: spanevent
        statements:
          - keep_keys(spanevent.attributes, []) where not IsMatch(spanevent.name, "^db[.](query|search)[.]result$")

  # Text turns up in too many places to remove them one by one, so only what is listed stays:
  # names, ids, numbers and kinds of errors. Add the attributes of your own that hold no text.
  transform/without_text:
    error_mode: propagate # a span that could not be cleaned is not sent
    trace_statements:
      - context: resource
        statements:
          - "keep_matching_keys(resource.attributes, \"^(\
            (service|telemetry|deployment|cloud|host|os|faas)[.].+|k8s[.][a-z]+[.](name|uid)|\
            container[.](id|name|image[.]name)|process[.](pid|runtime[.].+)|\
            openinference[.]project[.]name|ragmeter[.]pipeline)$\")"
      - context: scope
        statements:
          - keep_keys(scope.attributes, [])
      - context: span
        statements:
          - "keep_matching_keys(span.attributes, \"^(\
            error[.]type|(session|user|thread)[.]id|code[.](function([.]name)?|namespace)|\
            (server|network[.]peer)[.](address|port)|net[.](peer|host)[.](name|port)|peer[.]service|\
            url[.](scheme|template)|http[.](route|(request[.])?method|(response[.])?status_code)|\
            rpc[.](system|service|method|grpc[.]status_code)|\
            db[.](system([.]name)?|namespace|name|operation([.]name)?|collection[.]name|vector[.]query[.]top_k)|\
            messaging[.](system|operation[.](name|type)|destination[.](name|partition[.]id)|kafka[.]offset)|\
            gen_ai[.]((operation|provider|agent|tool|workflow)[.]name|system|(conversation|data_source)[.]id)|\
            gen_ai[.]request[.](model|max_tokens|temperature|top_[kp])|gen_ai[.]retrieval[.](top_k|document_count)|\
            gen_ai[.]response[.](id|model|finish_reasons)|gen_ai[.]usage[.][a-z_.]*(tokens|cost)|\
            (openinference|traceloop|langsmith)[.]span[.]kind|langfuse[.]observation[.]type|mlflow[.]spanType|\
            traceloop[.](workflow|entity)[.]name|haystack[.]component[.](name|type)|tool[.]name|\
            llm[.](provider|system|request[.]type|token_count[.][a-z_.]+)|(llm|embedding|reranker)[.]model_name|\
            (retrieval[.]|reranker[.](in|out)put_)documents[.][0-9]+[.]document[.](id|score)|\
            evaluations[.][0-9]+[.]evaluation[.](name|score|label|annotator_kind)|ragmeter[.]pipeline)$\") \
            where scope.name != \"ragmeter\""
          # ragmeter's own spans have text only with spans.include_text.
          - "keep_matching_keys(span.attributes, \"^(\
            (ragmeter|messaging|openinference|gen_ai[.](operation|provider|request|usage))[.].+|\
            llm[.](model_name|token_count[.].+)|error[.]type|\
            evaluations[.][0-9]+[.]evaluation[.](name|score|label|annotator_kind|metadata))$\") \
            where scope.name == \"ragmeter\""
          - set(span.status.message, "")
          # A link has attributes too, which the Collector cannot edit.
          - set(span.links, nil) where scope.name != "ragmeter"
      - context: spanevent
        statements:
          - "keep_matching_keys(spanevent.attributes, \"^(\
            (exception|error)[.]type|db[.](query|search)[.]result[.](id|score|distance)|\
            gen_ai[.]evaluation[.](name|score[.](value|label))|ragmeter[.]verdicts)$\")"
          # Logging libraries use the message as the event's name.
          - set(spanevent.name, "event") where not IsMatch(spanevent.name, "^(exception|[a-z_]+([.][a-z_]+)+)$")

exporters:
  kafka/ragmeter:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    traces:
      topic: ${env:KAFKA_TOPIC:-retrieval-events}
      encoding: ${env:KAFKA_ENCODING:-otlp_proto}
    # Brings a retrieval and its answer to the same replica.
    partition_traces_by_id: true
    sending_queue:
      # Splits a large trace over several records. The size is that of Protobuf, so use a third
      # of it with otlp_json.
      batch:
        sizer: bytes
        min_size: 100000
        max_size: ${env:KAFKA_BATCH_BYTES:-900000}
    producer:
      compression: zstd
      # This also sizes the producer's batches, so it must not pass the topic's max.message.bytes.
      max_message_bytes: 1000000
      required_acks: -1

  # Put your own exporters in place of this one.
  file/yours:
    path: ${env:OTHER_TRACES_FILE:-/dev/null}

service:
  pipelines:
    traces/ragmeter:
      receivers: [otlp]
      processors: [transform/for_ragmeter]
      exporters: [kafka/ragmeter]
    traces/yours:
      receivers: [otlp]
      processors: [transform/without_text, batch]
      exporters: [file/yours]
