# The whole stack on made-up traffic, published on loopback only. See docs/dashboards.md.
name: ragmeter

x-ragmeter: &ragmeter
  build: .
  init: true
  restart: on-failure
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,COMPOSE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,COMPOSE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,COMPOSE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: COMPOSE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_NUM_PARTITIONS: 4
      KAFKA_LOG_RETENTION_HOURS: 6
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 15s
      timeout: 15s
      start_period: 2m

  traffic:
    <<: *ragmeter
    entrypoint: [python, -m, ragmeter.app.traffic]
    command: ["kafka:19092", --healthy, 30m, --bad, 15m]

  monitor:
    <<: *ragmeter
    command: [run]
    ports: ["127.0.0.1:9464:9464"]
    environment:
      RAGMETER_KAFKA__BOOTSTRAP_SERVERS: kafka:19092
      RAGMETER_HTTP__HOST: 0.0.0.0
      RAGMETER_PROMETHEUS__LABELS: '["index_version"]'
      # Jaeger keeps its traces in memory.
      RAGMETER_SPANS__PER_SECOND: 5
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      OTEL_EXPORTER_OTLP_PROTOCOL: http/protobuf
      # Passed on from your shell, if set.
      RAGMETER_JUDGE__MODEL:
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      GEMINI_API_KEY:

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    command:
      - --config.file=/etc/ragmeter/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://localhost:9090
      - --enable-feature=exemplar-storage
    volumes:
      - ./deploy/compose/prometheus.yaml:/etc/ragmeter/prometheus.yaml:ro
      - ./grafana/generated:/etc/ragmeter/rules:ro

  alertmanager:
    image: prom/alertmanager:v0.28.1
    ports: ["127.0.0.1:9093:9093"]
    command:
      - --config.file=/etc/ragmeter/alertmanager.yaml
      - --storage.path=/alertmanager
      - --web.external-url=http://localhost:9093
      - --cluster.listen-address=
    volumes:
      - ./deploy/compose/alertmanager.yaml:/etc/ragmeter/alertmanager.yaml:ro

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0

  grafana:
    image: grafana/grafana:12.2.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Anyone on this machine may look, and nobody can sign in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/ragmeter/dashboards/ragmeter-quality.json
      # Everything that would call home.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./deploy/compose/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/ragmeter.yaml:ro
      - ./deploy/compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/ragmeter.yaml:ro
      - ./grafana/generated/dashboards:/etc/ragmeter/dashboards:ro
