# Required: image.repository and config.kafka.bootstrap_servers. See docs/chart.md.

image:
  # Built from this repository's Dockerfile, and pushed to your registry.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Replicas share the topic's partitions and the judge's budget.
replicas: 1

# The settings file, with the same keys. Passwords are refused here: see `secrets`.
# Unless you set them, kafka.group_id is the Deployment's name and http.host the pod's address.
config: {}

# Secrets of yours in the release's namespace. The chart makes none.
secrets:
  # Names of Secrets whose keys all become variables, such as OPENAI_API_KEY.
  env: []
  # For SASL. The user name is read only if config.kafka.sasl.username is unset.
  kafkaUser:
    name: ""
    usernameKey: username
    passwordKey: password
  # The authority that signed the brokers' certificates.
  kafkaCa:
    name: ""
    key: ca.crt
  # For mutual TLS.
  kafkaCertificate:
    name: ""
    certKey: tls.crt
    keyKey: tls.key
  # For OAUTHBEARER with config.kafka.sasl.oauth.token_url. The id is read only if `config` has none.
  kafkaOauth:
    name: ""
    clientIdKey: client-id
    clientSecretKey: client-secret
  # The authority that signed the token server's certificate, if the system does not know it.
  kafkaOauthCa:
    name: ""
    key: ca.crt
  # For config.events.schema_registry: a user, or else a bearer token.
  schemaRegistryUser:
    name: ""
    usernameKey: username
    passwordKey: password
  schemaRegistryToken:
    name: ""
    key: token
  schemaRegistryCa:
    name: ""
    key: ca.crt
  schemaRegistryCertificate:
    name: ""
    certKey: tls.crt
    keyKey: tls.key

kafkaToken:
  # For brokers that trust the cluster: signs in with the pod's own token for this audience.
  audience: ""

# A ConfigMap of yours that holds the golden set. Edits need no restart.
goldenSet:
  configMap: ""
  key: golden.jsonl

otlp:
  # Such as http://collector:4318. Empty exports no spans.
  endpoint: ""
  protocol: http/protobuf

# Further variables that are not secret, such as `AWS_REGION: eu-west-1`.
env: {}

prometheus:
  # Makes a ServiceMonitor and a PrometheusRule. `auto` does so if the cluster has their CRDs.
  operator: auto
  # The labels by which Prometheus selects those two, such as `release: kube-prometheus-stack`.
  labels: {}
  # Without `labels`, reads them from the cluster's Prometheus objects, which you must be allowed to list.
  discover: true
  # The rules need a scrape at least every minute.
  scrapeInterval: 30s
  # Lets `helm test` check the target, the rules and the retention.
  url: ""

alerts:
  # `grafana` provisions the alerts there, for those without Alertmanager.
  via: prometheus
  # The least fall in true precision that counts as drift. Each signal shows a part of it.
  minDrop: 0.05
  # Added to every alert, for routing.
  labels: {}
  # By alert, any of `enabled`, `severity`, `for` and `labels`:
  #   RagmeterNoEvents: {severity: critical, for: 30m, labels: {team: search}}
  overrides: {}
  # Where your people find docs/runbook.md.
  runbookUrl: docs/runbook.md
  # Equality matchers for this release's series. Empty fits the ServiceMonitor.
  selector: ""

grafana:
  # For the links in alerts.
  url: http://localhost:3000
  # Where the ConfigMaps of dashboards and alerts go. Empty means the release's namespace.
  # Set it to Grafana's, unless its sidecars search all namespaces.
  namespace: ""
  dashboards:
    # One copy serves every release, so switch it off in all but one.
    enabled: true
    # What Grafana's sidecar looks for.
    labels:
      grafana_dashboard: "1"
    annotations: {}
  # Used with alerts.via=grafana.
  alerts:
    datasourceUid: prometheus
    labels:
      grafana_alert: "1"

podDisruptionBudget:
  enabled: false

networkPolicy:
  enabled: false
  # Peers that may reach the HTTP port. Empty means all.
  from: []
  # Egress rules, which must then cover DNS, Kafka, the judge and the collector. Empty allows all.
  egress: []

# See docs/chart.md. The CPU request covers config.reranker.cpu, which is 0.25 unless you set it.
# The limit leaves room for `ragmeter explain` beside the monitor.
resources:
  requests:
    cpu: 350m
    memory: 448Mi
  limits:
    memory: 1Gi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# An account of yours, for MSK's IAM login, kafkaToken, or a judge with workload identity.
serviceAccountName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
affinity: {}
tolerations: []
extraVolumes: []
extraVolumeMounts: []
