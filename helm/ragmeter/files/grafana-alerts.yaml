# Written by `ragmeter rules`. Edits here are lost when it runs again.
apiVersion: 1
groups:
- orgId: 1
  folder: __NAME__
  name: __NAME__.alerts
  interval: 30s
  rules:
  - uid: __NAME__-dd0b1221
    title: RagmeterPrecisionDrift
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: baseline
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        expr: |-
          max without () (ragmeter:drift:report{__SELECTOR__, figure="baseline"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: recent
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: recent
        expr: |-
          max without () (ragmeter:drift:report{__SELECTOR__, figure="recent"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: events
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: events
        expr: |-
          max without () (ragmeter:drift:report{__SELECTOR__, figure="events"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_context_precision
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_context_precision
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="context_precision"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_context_relevance
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_context_relevance
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="context_relevance"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_context_utilization
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_context_utilization
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="context_utilization"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_id_based_average_precision
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_average_precision
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_average_precision"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_id_based_context_precision
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_context_precision
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_context_precision"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_id_based_context_recall
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_context_recall
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_context_recall"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_id_based_hit_rate
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_hit_rate
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_hit_rate"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_lexical_context_relevance
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_lexical_context_relevance
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="lexical_context_relevance"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_non_llm_context_precision_with_reference
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_non_llm_context_precision_with_reference
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="non_llm_context_precision_with_reference"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_overlap_context_precision_with_reference
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_overlap_context_precision_with_reference
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="overlap_context_precision_with_reference"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_overlap_context_utilization
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_overlap_context_utilization
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="overlap_context_utilization"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_reranker_context_relevance
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_reranker_context_relevance
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="reranker_context_relevance"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: changes_user_feedback
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_user_feedback
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="user_feedback"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:retrieval{__SELECTOR__} offset 20s > 0
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 0s
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: |-
        Retrieval got worse in pipeline {{ $labels.pipeline }}.
      description: |-
        In pipeline {{ $labels.pipeline }}, the mean {{ $values.recent.Labels.measure }} of {{ $values.recent.Labels.metric }} fell from {{ $values.baseline.Value | printf "%.2f" }} to {{ $values.recent.Value | printf "%.2f" }}, on {{ $values.events.Value | printf "%.0f" }} events in {{ $values.recent.Labels.window }}. Change in each score:{{ with $values.changes_context_precision }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_context_relevance }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_context_utilization }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_average_precision }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_context_precision }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_context_recall }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_hit_rate }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_lexical_context_relevance }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_non_llm_context_precision_with_reference }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_overlap_context_precision_with_reference }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_overlap_context_utilization }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_reranker_context_relevance }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_user_feedback }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeterprecisiondrift
  - uid: __NAME__-e493606a
    title: RagmeterAnswersChanged
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: baseline
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        expr: |-
          max without () (ragmeter:drift:report{__SELECTOR__, figure="baseline"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: recent
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: recent
        expr: |-
          max without () (ragmeter:drift:report{__SELECTOR__, figure="recent"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: events
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: events
        expr: |-
          max without () (ragmeter:drift:report{__SELECTOR__, figure="events"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_context_precision
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_context_precision
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="context_precision"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_context_relevance
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_context_relevance
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="context_relevance"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_context_utilization
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_context_utilization
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="context_utilization"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_id_based_average_precision
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_average_precision
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_average_precision"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_id_based_context_precision
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_context_precision
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_context_precision"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_id_based_context_recall
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_context_recall
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_context_recall"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_id_based_hit_rate
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_id_based_hit_rate
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="id_based_hit_rate"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_lexical_context_relevance
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_lexical_context_relevance
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="lexical_context_relevance"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_non_llm_context_precision_with_reference
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_non_llm_context_precision_with_reference
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="non_llm_context_precision_with_reference"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_overlap_context_precision_with_reference
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_overlap_context_precision_with_reference
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="overlap_context_precision_with_reference"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_overlap_context_utilization
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_overlap_context_utilization
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="overlap_context_utilization"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_reranker_context_relevance
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_reranker_context_relevance
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="reranker_context_relevance"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: changes_user_feedback
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: changes_user_feedback
        expr: |-
          max without () (ragmeter:drift:change{__SELECTOR__, metric="user_feedback"} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:drift:answers{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 10m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        The answers changed in pipeline {{ $labels.pipeline }}, while its retrieval held.
      description: |-
        In pipeline {{ $labels.pipeline }}, the mean {{ $values.recent.Labels.measure }} of {{ $values.recent.Labels.metric }} fell from {{ $values.baseline.Value | printf "%.2f" }} to {{ $values.recent.Value | printf "%.2f" }}, on {{ $values.events.Value | printf "%.0f" }} events in {{ $values.recent.Labels.window }}. Change in each score:{{ with $values.changes_context_precision }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_context_relevance }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_context_utilization }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_average_precision }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_context_precision }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_context_recall }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_id_based_hit_rate }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_lexical_context_relevance }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_non_llm_context_precision_with_reference }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_overlap_context_precision_with_reference }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_overlap_context_utilization }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_reranker_context_relevance }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}{{ with $values.changes_user_feedback }}{{ if index .Labels "metric" }} ({{ .Labels.metric }} {{ .Value | printf "%+.3f" }}){{ end }}{{ end }}. Look for a new generator or prompt. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeteranswerschanged
  - uid: __NAME__-4e3da10e
    title: RagmeterRetrievalShapeChanged
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            count by (namespace, job, pipeline, measure) (ragmeter:shape:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: baseline
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        expr: |-
          max without () (ragmeter:shape:report{__SELECTOR__, figure="baseline"} offset 20s)
          or on (namespace, job, pipeline, measure) NaN * max by (namespace, job, pipeline, measure) (
            count by (namespace, job, pipeline, measure) (ragmeter:shape:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: recent
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: recent
        expr: |-
          max without () (ragmeter:shape:report{__SELECTOR__, figure="recent"} offset 20s)
          or on (namespace, job, pipeline, measure) NaN * max by (namespace, job, pipeline, measure) (
            count by (namespace, job, pipeline, measure) (ragmeter:shape:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: events
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: events
        expr: |-
          max without () (ragmeter:shape:report{__SELECTOR__, figure="events"} offset 20s)
          or on (namespace, job, pipeline, measure) NaN * max by (namespace, job, pipeline, measure) (
            count by (namespace, job, pipeline, measure) (ragmeter:shape:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 0s
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        The {{ $labels.measure }} of retrievals changed in pipeline {{ $labels.pipeline }}.
      description: |-
        In pipeline {{ $labels.pipeline }}, the mean {{ $labels.measure }} went from {{ $values.baseline.Value | printf "%.4g" }} to {{ $values.recent.Value | printf "%.4g" }}, on {{ $values.events.Value | printf "%.0f" }} events in {{ $values.recent.Labels.window }}. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeterretrievalshapechanged
  - uid: __NAME__-bed70f52
    title: RagmeterSegmentDrift
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            count by (namespace, job, pipeline, label, value) (ragmeter:segment:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: baseline
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        expr: |-
          max without () (ragmeter:segment:report{__SELECTOR__, figure="baseline"} offset 20s)
          or on (namespace, job, pipeline, label, value) NaN * max by (namespace, job, pipeline, label, value) (
            count by (namespace, job, pipeline, label, value) (ragmeter:segment:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: recent
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: recent
        expr: |-
          max without () (ragmeter:segment:report{__SELECTOR__, figure="recent"} offset 20s)
          or on (namespace, job, pipeline, label, value) NaN * max by (namespace, job, pipeline, label, value) (
            count by (namespace, job, pipeline, label, value) (ragmeter:segment:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: events
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: events
        expr: |-
          max without () (ragmeter:segment:report{__SELECTOR__, figure="events"} offset 20s)
          or on (namespace, job, pipeline, label, value) NaN * max by (namespace, job, pipeline, label, value) (
            count by (namespace, job, pipeline, label, value) (ragmeter:segment:state{__SELECTOR__} offset 20s > 0)
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 0s
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        Retrieval fell behind for {{ $labels.label }} {{ $labels.value }} in pipeline {{ $labels.pipeline }}.
      description: |-
        In pipeline {{ $labels.pipeline }}, the mean of {{ $values.recent.Labels.metric }} for {{ $labels.label }} {{ $labels.value }} is {{ $values.recent.Value | printf "%.2f" }}, where the {{ $values.recent.Labels.against }} would suggest {{ $values.baseline.Value | printf "%.2f" }}, on {{ $values.events.Value | printf "%.0f" }} events in {{ $values.recent.Labels.window }}. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetersegmentdrift
  - uid: __NAME__-57574a2a
    title: RagmeterPrecisionBelowThreshold
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            max by (namespace, job, pipeline, metric) (ragmeter:floor:report{__SELECTOR__, figure="recent"} offset 20s)
          )
        instant: true
        range: false
    - refId: floor
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: floor
        expr: |-
          max without () (max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{__SELECTOR__, kind="floor"} offset 20s))
          or on (namespace, job, pipeline, metric) NaN * max by (namespace, job, pipeline, metric) (
            max by (namespace, job, pipeline, metric) (ragmeter:floor:report{__SELECTOR__, figure="recent"} offset 20s)
          )
        instant: true
        range: false
    - refId: events
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: events
        expr: |-
          max without () (ragmeter:floor:report{__SELECTOR__, figure="events"} offset 20s)
          or on (namespace, job, pipeline, metric) NaN * max by (namespace, job, pipeline, metric) (
            max by (namespace, job, pipeline, metric) (ragmeter:floor:report{__SELECTOR__, figure="recent"} offset 20s)
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        {{ $labels.metric }} is below its floor in pipeline {{ $labels.pipeline }}.
      description: |-
        In pipeline {{ $labels.pipeline }}, the mean of {{ $labels.metric }} is {{ $values.value.Value | printf "%.2f" }}, below its floor of {{ $values.floor.Value | printf "%.2f" }}, on {{ $values.events.Value | printf "%.0f" }} events in {{ $values.events.Labels.window }}. See the worst retrievals with: ragmeter inspect --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeterprecisionbelowthreshold
  - uid: __NAME__-4f40df52
    title: RagmeterEmptyRetrievalsRising
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            ragmeter:empty_share:raised{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: usual
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: usual
        expr: |-
          max without () (ragmeter:empty_share:usual{__SELECTOR__} offset 20s)
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:empty_share:raised{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: read
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: read
        expr: |-
          max without () (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 20s))
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:empty_share:raised{__SELECTOR__} offset 20s
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        More retrievals come back empty in pipeline {{ $labels.pipeline }}.
      description: |-
        In pipeline {{ $labels.pipeline }}, the share of empty retrievals rose from {{ $values.usual.Value | humanizePercentage }} to {{ $values.value.Value | humanizePercentage }}, on {{ $values.read.Value | printf "%.0f" }} events in 15m. Find the cause with: ragmeter explain --pipeline='{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-quality?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeteremptyretrievalsrising
  - uid: __NAME__-4bd9a692
    title: RagmeterNoEvents
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            ragmeter:events:usual{__SELECTOR__, pipeline!="_unknown"} offset 20s >= 20
            and sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) == 0
            and on (namespace, job) up{__SELECTOR__} == 1
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        Pipeline {{ $labels.pipeline }} has stopped sending events.
      description: |-
        Events from pipeline {{ $labels.pipeline }} fell from the {{ $values.value.Value | printf "%.0f" }} in 15m that are usual at this hour to none, so its retrieval is not watched.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeternoevents
  - uid: __NAME__-ace21514
    title: RagmeterEventsUnscorable
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: read
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: read
        expr: |-
          max without () (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s))
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        Most events from pipeline {{ $labels.pipeline }} cannot be scored.
      description: |-
        In pipeline {{ $labels.pipeline }}, {{ $values.value.Value | humanizePercentage }} of {{ $values.read.Value | printf "%.0f" }} events in 15m lacked the fields for any metric. `ragmeter check` says which.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetereventsunscorable
  - uid: __NAME__-3f142e50
    title: RagmeterMetricStopped
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            ragmeter:metric_share:fallen{__SELECTOR__} offset 20s
            unless on (namespace, job, pipeline) sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: usual
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: usual
        expr: |-
          max without () (ragmeter:metric_share:usual{__SELECTOR__} offset 20s)
          or on (namespace, job, pipeline, metric) NaN * max by (namespace, job, pipeline, metric) (
            ragmeter:metric_share:fallen{__SELECTOR__} offset 20s
            unless on (namespace, job, pipeline) sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: read
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: read
        expr: |-
          max without () (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 20s))
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            ragmeter:metric_share:fallen{__SELECTOR__} offset 20s
            unless on (namespace, job, pipeline) sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="unscorable"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 10m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        {{ $labels.metric }} no longer covers the events of pipeline {{ $labels.pipeline }}.
      description: |-
        In pipeline {{ $labels.pipeline }}, the share of events that {{ $labels.metric }} applies to fell from {{ $values.usual.Value | humanizePercentage }} to {{ $values.value.Value | humanizePercentage }}, on {{ $values.read.Value | printf "%.0f" }} events in 15m. `ragmeter check` says which fields are missing.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetermetricstopped
  - uid: __NAME__-64930439
    title: RagmeterEventsLate
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="late"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: read
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: read
        expr: |-
          max without () (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s))
          or on (namespace, job, pipeline) NaN * max by (namespace, job, pipeline) (
            sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="late"} offset 20s) / (sum by (namespace, job, pipeline) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) >= 20) > 0.5
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: |-
        Most events from pipeline {{ $labels.pipeline }} arrive too late to count.
      description: |-
        In pipeline {{ $labels.pipeline }}, {{ $values.value.Value | humanizePercentage }} of {{ $values.read.Value | printf "%.0f" }} events in 15m were older than kafka.max_event_age, so quality alerts ignore them.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}&var-pipeline={{ index $labels "pipeline" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetereventslate
  - uid: __NAME__-30701e3d
    title: RagmeterEventsInvalid
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="invalid"} offset 20s) >= 5) / sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) > 0.05
          )
        instant: true
        range: false
    - refId: read
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: read
        expr: |-
          max without () (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s))
          or on (namespace, job) NaN * max by (namespace, job) (
            (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="invalid"} offset 20s) >= 5) / sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="read"} offset 20s) > 0.05
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Records on the topic are being refused.
      description: |-
        {{ $values.value.Value | humanizePercentage }} of {{ $values.read.Value | printf "%.0f" }} records in 15m were not valid events. `ragmeter check` says why.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetereventsinvalid
  - uid: __NAME__-9530c975
    title: RagmeterJudgeFailing
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="judged"} offset 20s) and (
              (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="failed"} offset 20s) >= 3) / (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="failed"} offset 20s) + sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="judged"} offset 20s)) > 0.25
              or max by (namespace, job) (ragmeter_judge_paused{__SELECTOR__}) == 1
            )
          )
        instant: true
        range: false
    - refId: sampled
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: sampled
        expr: |-
          max without () (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="sampled"} offset 20s))
          or on (namespace, job) NaN * max by (namespace, job) (
            sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="judged"} offset 20s) and (
              (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="failed"} offset 20s) >= 3) / (sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="failed"} offset 20s) + sum by (namespace, job) (ragmeter:events:recent{__SELECTOR__, kind="judged"} offset 20s)) > 0.25
              or max by (namespace, job) (ragmeter_judge_paused{__SELECTOR__}) == 1
            )
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 10m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: The judge is failing.
      description: |-
        The judge gave verdicts on {{ $values.value.Value | printf "%.0f" }} of the {{ $values.sampled.Value | printf "%.0f" }} events sampled in 15m. `ragmeter check` tries it and shows the error.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeterjudgefailing
  - uid: __NAME__-85a4535d
    title: RagmeterConsumerBehind
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            sum by (namespace, job) (max by (namespace, job, topic, partition) (ragmeter_consumer_lag_records{__SELECTOR__}))
            > (sum by (namespace, job) (increase(ragmeter_records_total{__SELECTOR__}[5m])) or 0 * sum by (namespace, job) (ragmeter_consumer_lag_records{__SELECTOR__}))
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 10m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: ragmeter is not keeping up with its topic.
      description: |-
        {{ $values.value.Value | printf "%.0f" }} records are waiting, more than ragmeter read in 5m.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeterconsumerbehind
  - uid: __NAME__-9dcfb0ce
    title: RagmeterBrokerUnreachable
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            count by (namespace, job) (ragmeter_broker_up{__SELECTOR__} == 0)
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: ragmeter cannot reach Kafka.
      description: |-
        Kafka does not answer {{ $values.value.Value | printf "%.0f" }} of ragmeter's replicas.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmeterbrokerunreachable
  - uid: __NAME__-50928682
    title: RagmeterGoldenSetBroken
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            count by (namespace, job) (ragmeter_golden_set_ok{__SELECTOR__} == 0)
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: The golden set's file is broken.
      description: |-
        {{ $values.value.Value | printf "%.0f" }} of ragmeter's replicas cannot read all of the golden set's file. The log says why.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetergoldensetbroken
  - uid: __NAME__-5befc334
    title: RagmeterMonitorDown
    condition: firing
    data:
    - refId: value
      datasourceUid: __DATASOURCE_UID__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: value
        expr: |-
          max without () (
            max by (namespace, job) (present_over_time(up{__SELECTOR__}[1d]))
            unless on (namespace, job) up{__SELECTOR__} == 1
            or absent_over_time(up{__SELECTOR__}[1d])
          )
        instant: true
        range: false
    - refId: firing
      datasourceUid: __expr__
      model:
        refId: firing
        type: math
        expression: is_number($value)
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: ragmeter is down.
      description: Prometheus reaches no replica of ragmeter, so retrieval is not
        watched.
      dashboard_url: |-
        __GRAFANA_URL__/d/ragmeter-health?var-namespace={{ index $labels "namespace" | urlquery }}&var-job={{ index $labels "job" | urlquery }}
      runbook_url: __RUNBOOK_URL__#ragmetermonitordown
