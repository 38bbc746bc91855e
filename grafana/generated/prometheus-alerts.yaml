# Written by `ragmeter rules`. Edits here are lost when it runs again.
groups:
- name: ragmeter.alerts
  interval: 30s
  rules:
  - alert: RagmeterPrecisionDrift
    expr: |-
      ragmeter:drift:retrieval{job="ragmeter"} offset 20s > 0
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: |-
        Retrieval got worse in pipeline {{ $labels.pipeline }}.
      description: |-
        {{ $baseline := printf `ragmeter:drift:report{namespace=%q, job=%q, pipeline=%q, figure="baseline"} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $recent := printf `ragmeter:drift:report{namespace=%q, job=%q, pipeline=%q, figure="recent"} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $events := printf `ragmeter:drift:report{namespace=%q, job=%q, pipeline=%q, figure="events"} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $changes := printf `ragmeter:drift:change{namespace=%q, job=%q, pipeline=%q} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        In pipeline {{ $labels.pipeline }}, the mean {{ range $recent }}{{ .Labels.measure }}{{ end }} of {{ range $recent }}{{ .Labels.metric }}{{ end }} fell from {{ range $baseline }}{{ .Value | printf "%.2f" }}{{ end }} to {{ range $recent }}{{ .Value | printf "%.2f" }}{{ end }}, on {{ range $events }}{{ .Value | printf "%.0f" }}{{ end }} events in {{ range $recent }}{{ .Labels.window }}{{ end }}. Change in each score:{{ range sortByLabel "metric" $changes }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmeterprecisiondrift
  - alert: RagmeterAnswersChanged
    expr: |-
      ragmeter:drift:answers{job="ragmeter"} offset 20s
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: |-
        The answers changed in pipeline {{ $labels.pipeline }}, while its retrieval held.
      description: |-
        {{ $baseline := printf `ragmeter:drift:report{namespace=%q, job=%q, pipeline=%q, figure="baseline"} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $recent := printf `ragmeter:drift:report{namespace=%q, job=%q, pipeline=%q, figure="recent"} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $events := printf `ragmeter:drift:report{namespace=%q, job=%q, pipeline=%q, figure="events"} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $changes := printf `ragmeter:drift:change{namespace=%q, job=%q, pipeline=%q} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        In pipeline {{ $labels.pipeline }}, the mean {{ range $recent }}{{ .Labels.measure }}{{ end }} of {{ range $recent }}{{ .Labels.metric }}{{ end }} fell from {{ range $baseline }}{{ .Value | printf "%.2f" }}{{ end }} to {{ range $recent }}{{ .Value | printf "%.2f" }}{{ end }}, on {{ range $events }}{{ .Value | printf "%.0f" }}{{ end }} events in {{ range $recent }}{{ .Labels.window }}{{ end }}. Change in each score:{{ range sortByLabel "metric" $changes }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}. Look for a new generator or prompt. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmeteranswerschanged
  - alert: RagmeterRetrievalShapeChanged
    expr: |-
      count by (namespace, job, pipeline, measure) (ragmeter:shape:state{job="ragmeter"} offset 20s > 0)
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: |-
        The {{ $labels.measure }} of retrievals changed in pipeline {{ $labels.pipeline }}.
      description: |-
        {{ $baseline := printf `ragmeter:shape:report{namespace=%q, job=%q, pipeline=%q, measure=%q, figure="baseline"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.measure | query -}}
        {{ $recent := printf `ragmeter:shape:report{namespace=%q, job=%q, pipeline=%q, measure=%q, figure="recent"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.measure | query -}}
        {{ $events := printf `ragmeter:shape:report{namespace=%q, job=%q, pipeline=%q, measure=%q, figure="events"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.measure | query -}}
        In pipeline {{ $labels.pipeline }}, the mean {{ $labels.measure }} went from {{ range $baseline }}{{ .Value | printf "%.4g" }}{{ end }} to {{ range $recent }}{{ .Value | printf "%.4g" }}{{ end }}, on {{ range $events }}{{ .Value | printf "%.0f" }}{{ end }} events in {{ range $recent }}{{ .Labels.window }}{{ end }}. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmeterretrievalshapechanged
  - alert: RagmeterSegmentDrift
    expr: |-
      count by (namespace, job, pipeline, label, value) (ragmeter:segment:state{job="ragmeter"} offset 20s > 0)
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: |-
        Retrieval fell behind for {{ $labels.label }} {{ $labels.value }} in pipeline {{ $labels.pipeline }}.
      description: |-
        {{ $baseline := printf `ragmeter:segment:report{namespace=%q, job=%q, pipeline=%q, label=%q, value=%q, figure="baseline"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.label $labels.value | query -}}
        {{ $recent := printf `ragmeter:segment:report{namespace=%q, job=%q, pipeline=%q, label=%q, value=%q, figure="recent"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.label $labels.value | query -}}
        {{ $events := printf `ragmeter:segment:report{namespace=%q, job=%q, pipeline=%q, label=%q, value=%q, figure="events"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.label $labels.value | query -}}
        In pipeline {{ $labels.pipeline }}, the mean of {{ range $recent }}{{ .Labels.metric }}{{ end }} for {{ $labels.label }} {{ $labels.value }} is {{ range $recent }}{{ .Value | printf "%.2f" }}{{ end }}, where the {{ range $recent }}{{ .Labels.against }}{{ end }} would suggest {{ range $baseline }}{{ .Value | printf "%.2f" }}{{ end }}, on {{ range $events }}{{ .Value | printf "%.0f" }}{{ end }} events in {{ range $recent }}{{ .Labels.window }}{{ end }}. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmetersegmentdrift
  - alert: RagmeterPrecisionBelowThreshold
    expr: |-
      max by (namespace, job, pipeline, metric) (ragmeter:floor:report{job="ragmeter", figure="recent"} offset 20s)
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: |-
        {{ $labels.metric }} is below its floor in pipeline {{ $labels.pipeline }}.
      description: |-
        {{ $floor := printf `max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{namespace=%q, job=%q, pipeline=%q, metric=%q, kind="floor"} offset 20s)` $labels.namespace $labels.job $labels.pipeline $labels.metric | query -}}
        {{ $events := printf `ragmeter:floor:report{namespace=%q, job=%q, pipeline=%q, metric=%q, figure="events"} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.metric | query -}}
        In pipeline {{ $labels.pipeline }}, the mean of {{ $labels.metric }} is {{ .Value | printf "%.2f" }}, below its floor of {{ range $floor }}{{ .Value | printf "%.2f" }}{{ end }}, on {{ range $events }}{{ .Value | printf "%.0f" }}{{ end }} events in {{ range $events }}{{ .Labels.window }}{{ end }}. See the worst retrievals with: ragmeter inspect --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmeterprecisionbelowthreshold
  - alert: RagmeterEmptyRetrievalsRising
    expr: |-
      ragmeter:empty_share:raised{job="ragmeter"} offset 20s
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: |-
        More retrievals come back empty in pipeline {{ $labels.pipeline }}.
      description: |-
        {{ $usual := printf `ragmeter:empty_share:usual{namespace=%q, job=%q, pipeline=%q} offset 20s` $labels.namespace $labels.job $labels.pipeline | query -}}
        {{ $read := printf `sum by (namespace, job, pipeline) (ragmeter:events:recent{namespace=%q, job=%q, pipeline=%q, kind="timely"} offset 20s)` $labels.namespace $labels.job $labels.pipeline | query -}}
        In pipeline {{ $labels.pipeline }}, the share of empty retrievals rose from {{ range $usual }}{{ .Value | humanizePercentage }}{{ end }} to {{ .Value | humanizePercentage }}, on {{ range $read }}{{ .Value | printf "%.0f" }}{{ end }} events in 15m. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmeteremptyretrievalsrising
  - alert: RagmeterNoEvents
    expr: |-
      ragmeter:events:usual{job="ragmeter", pipeline!="_unknown"} offset 20s >= 20
      and sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="read"} offset 20s) == 0
      and on (namespace, job) up{job="ragmeter"} == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: |-
        Pipeline {{ $labels.pipeline }} has stopped sending events.
      description: |-
        Events from pipeline {{ $labels.pipeline }} fell from the {{ .Value | printf "%.0f" }} in 15m that are usual at this hour to none, so its retrieval is not watched.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmeternoevents
  - alert: RagmeterEventsUnscorable
    expr: |-
      sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="read"} offset 20s) >= 20) > 0.5
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: |-
        Most events from pipeline {{ $labels.pipeline }} cannot be scored.
      description: |-
        {{ $read := printf `sum by (namespace, job, pipeline) (ragmeter:events:recent{namespace=%q, job=%q, pipeline=%q, kind="read"} offset 20s)` $labels.namespace $labels.job $labels.pipeline | query -}}
        In pipeline {{ $labels.pipeline }}, {{ .Value | humanizePercentage }} of {{ range $read }}{{ .Value | printf "%.0f" }}{{ end }} events in 15m lacked the fields for any metric. `ragmeter check` says which.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmetereventsunscorable
  - alert: RagmeterMetricStopped
    expr: |-
      ragmeter:metric_share:fallen{job="ragmeter"} offset 20s
      unless on (namespace, job, pipeline) sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="read"} offset 20s) >= 20) > 0.5
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: |-
        {{ $labels.metric }} no longer covers the events of pipeline {{ $labels.pipeline }}.
      description: |-
        {{ $usual := printf `ragmeter:metric_share:usual{namespace=%q, job=%q, pipeline=%q, metric=%q} offset 20s` $labels.namespace $labels.job $labels.pipeline $labels.metric | query -}}
        {{ $read := printf `sum by (namespace, job, pipeline) (ragmeter:events:recent{namespace=%q, job=%q, pipeline=%q, kind="timely"} offset 20s)` $labels.namespace $labels.job $labels.pipeline | query -}}
        In pipeline {{ $labels.pipeline }}, the share of events that {{ $labels.metric }} applies to fell from {{ range $usual }}{{ .Value | humanizePercentage }}{{ end }} to {{ .Value | humanizePercentage }}, on {{ range $read }}{{ .Value | printf "%.0f" }}{{ end }} events in 15m. `ragmeter check` says which fields are missing.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmetermetricstopped
  - alert: RagmeterEventsLate
    expr: |-
      sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="late"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{job="ragmeter", kind="read"} offset 20s) >= 20) > 0.5
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: |-
        Most events from pipeline {{ $labels.pipeline }} arrive too late to count.
      description: |-
        {{ $read := printf `sum by (namespace, job, pipeline) (ragmeter:events:recent{namespace=%q, job=%q, pipeline=%q, kind="read"} offset 20s)` $labels.namespace $labels.job $labels.pipeline | query -}}
        In pipeline {{ $labels.pipeline }}, {{ .Value | humanizePercentage }} of {{ range $read }}{{ .Value | printf "%.0f" }}{{ end }} events in 15m were older than kafka.max_event_age, so quality alerts ignore them.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: docs/runbook.md#ragmetereventslate
  - alert: RagmeterEventsInvalid
    expr: |-
      (sum by (namespace, job) (ragmeter:events:recent{job="ragmeter", kind="invalid"} offset 20s) >= 5) / sum by (namespace, job) (ragmeter:events:recent{job="ragmeter", kind="read"} offset 20s) > 0.05
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Records on the topic are being refused.
      description: |-
        {{ $read := printf `sum by (namespace, job) (ragmeter:events:recent{namespace=%q, job=%q, kind="read"} offset 20s)` $labels.namespace $labels.job | query -}}
        {{ .Value | humanizePercentage }} of {{ range $read }}{{ .Value | printf "%.0f" }}{{ end }} records in 15m were not valid events. `ragmeter check` says why.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: docs/runbook.md#ragmetereventsinvalid
  - alert: RagmeterJudgeFailing
    expr: |-
      sum by (namespace, job) (ragmeter:events:recent{job="ragmeter", kind="judged"} offset 20s) and (
        (sum by (namespace, job) (ragmeter:events:recent{job="ragmeter", kind="failed"} offset 20s) >= 3) / (sum by (namespace, job) (ragmeter:events:recent{job="ragmeter", kind="failed"} offset 20s) + sum by (namespace, job) (ragmeter:events:recent{job="ragmeter", kind="judged"} offset 20s)) > 0.25
        or max by (namespace, job) (ragmeter_judge_paused{job="ragmeter"}) == 1
      )
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: The judge is failing.
      description: |-
        {{ $sampled := printf `sum by (namespace, job) (ragmeter:events:recent{namespace=%q, job=%q, kind="sampled"} offset 20s)` $labels.namespace $labels.job | query -}}
        The judge gave verdicts on {{ .Value | printf "%.0f" }} of the {{ range $sampled }}{{ .Value | printf "%.0f" }}{{ end }} events sampled in 15m. `ragmeter check` tries it and shows the error.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: docs/runbook.md#ragmeterjudgefailing
  - alert: RagmeterConsumerBehind
    expr: |-
      sum by (namespace, job) (max by (namespace, job, topic, partition) (ragmeter_consumer_lag_records{job="ragmeter"}))
      > (sum by (namespace, job) (increase(ragmeter_records_total{job="ragmeter"}[5m])) or 0 * sum by (namespace, job) (ragmeter_consumer_lag_records{job="ragmeter"}))
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: ragmeter is not keeping up with its topic.
      description: |-
        {{ .Value | printf "%.0f" }} records are waiting, more than ragmeter read in 5m.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: docs/runbook.md#ragmeterconsumerbehind
  - alert: RagmeterBrokerUnreachable
    expr: |-
      count by (namespace, job) (ragmeter_broker_up{job="ragmeter"} == 0)
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: ragmeter cannot reach Kafka.
      description: |-
        Kafka does not answer {{ .Value | printf "%.0f" }} of ragmeter's replicas.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: docs/runbook.md#ragmeterbrokerunreachable
  - alert: RagmeterGoldenSetBroken
    expr: |-
      count by (namespace, job) (ragmeter_golden_set_ok{job="ragmeter"} == 0)
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: The golden set's file is broken.
      description: |-
        {{ .Value | printf "%.0f" }} of ragmeter's replicas cannot read all of the golden set's file. The log says why.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: docs/runbook.md#ragmetergoldensetbroken
  - alert: RagmeterMonitorDown
    expr: |-
      max by (namespace, job) (present_over_time(up{job="ragmeter"}[1d]))
      unless on (namespace, job) up{job="ragmeter"} == 1
      or absent_over_time(up{job="ragmeter"}[1d])
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: ragmeter is down.
      description: Prometheus reaches no replica of ragmeter, so retrieval is not
        watched.
      dashboard_url: |-
        http://localhost:3000/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: docs/runbook.md#ragmetermonitordown
