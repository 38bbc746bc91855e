# Every option of the chart, switched on.
image: {tag: "1", pullPolicy: Always, pullSecrets: [registry]}
replicas: 2
config:
  kafka: {results_topic: results, sasl: {mechanism: PLAIN}}
  judge: {model: openai/judge, sample_rate: 0.5, redact: ['(?<=card )\d+']}
  http: {port: 9000}
secrets:
  env: [judge-key]
  kafkaUser: {name: kafka-user}
  kafkaCa: {name: kafka-ca}
  kafkaCertificate: {name: kafka-client, certKey: user.crt, keyKey: user.key}
goldenSet: {configMap: golden}
otlp: {endpoint: "http://collector:4317", protocol: grpc}
env: {OTEL_SERVICE_NAME: search, OTEL_BSP_MAX_QUEUE_SIZE: 1000000}
prometheus: {labels: {release: stack, tier: 1}, scrapeInterval: 15s, url: "http://prometheus:9090"}
alerts:
  via: grafana
  minDrop: 0.08
  labels: {team: search, cost: $5}
  overrides:
    RagmeterNoEvents: {severity: critical, for: 30m, labels: {team: ingest}}
    RagmeterEventsLate: {enabled: false}
  runbookUrl: https://wiki.example/ragmeter
grafana:
  url: https://grafana.example/
  dashboards: {annotations: {grafana_folder: RAG}}
  alerts: {datasourceUid: mimir}
podDisruptionBudget: {enabled: true}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{ports: [{port: 53, protocol: UDP}, {port: 9092}]}]
resources: {limits: {cpu: "2"}}
serviceAccountName: judge
podLabels: {tier: 1}
podAnnotations: {sidecar.istio.io/inject: false}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: spot, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {tier: "1"}}}
extraVolumes: [{name: google, secret: {secretName: google}}]
extraVolumeMounts: [{name: google, mountPath: /etc/google, readOnly: true}]
