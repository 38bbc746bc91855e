# Written by `ragmeter rules`. Edits here are lost when it runs again.
groups:
- name: ragmeter.scores
  interval: 1m
  rules:
  - record: ragmeter:sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, metric, measure, method, term) (
        increase(ragmeter_score_sums_total{job="ragmeter"}[3m]) and ragmeter_score_sums_total{job="ragmeter"} offset 3m
        or increase(ragmeter_judged_sums_total{job="ragmeter"}[3m]) and ragmeter_judged_sums_total{job="ragmeter"} offset 3m
      ) / 3
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{job="ragmeter"}[270s])
    labels:
      window: 5m
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{job="ragmeter"}[870s])
    labels:
      window: 15m
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{job="ragmeter"}[1770s])
    labels:
      window: 30m
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{job="ragmeter"}[3570s])
    labels:
      window: 1h
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{job="ragmeter"}[7170s])
    labels:
      window: 2h
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{job="ragmeter"}[21570s])
    labels:
      window: 6h
  - record: ragmeter:sums:healthy
    expr: |-
      sum without (window) (
        ragmeter:sums:window{job="ragmeter", window="15m"}
        or label_replace(0 * ragmeter:sums:window{job="ragmeter", window="15m", term="n"} + 900, "term", "seconds", "", "")
      )
      and on (namespace, job, pipeline, metric, measure, method) ragmeter:sums:window{job="ragmeter", window="15m", term="n"} > 0
      unless on (namespace, job, pipeline, metric, measure, method) present_over_time(ragmeter:sums:healthy{job="ragmeter", term="n"}[870s])
      unless on (namespace, job, pipeline) max_over_time(ragmeter:drift:state{job="ragmeter"}[18m]) > 0
  - record: ragmeter:sums:window
    expr: |-
      # Frozen during drift.
      sum without (window) (last_over_time(ragmeter:sums:window{job="ragmeter", window="baseline"}[2h]))
      and on (namespace, job, pipeline) last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) > 0
      # The week before the longest window.
      or sum_over_time(ragmeter:sums:healthy{job="ragmeter"}[7d] offset 6h)
      and ignoring (term) present_over_time(ragmeter:sums:healthy{job="ragmeter", term="n"}[7d] offset 12h)
      # Or all that a young pipeline has before the shortest.
      or sum_over_time(ragmeter:sums:healthy{job="ragmeter"}[12h] offset 5m)
    labels:
      window: baseline
  - record: ragmeter:baseline:seconds
    expr: |-
      sum without (window, term) (
        ragmeter:sums:window{job="ragmeter", window="baseline", term="seconds"}
      )
  - record: ragmeter:score:count
    expr: |-
      (
        ragmeter:sums:window{job="ragmeter", term="w"} ^ 2 / ignoring (term) ragmeter:sums:window{job="ragmeter", term="ww"} > 0
        or sum without (term) (ragmeter:sums:window{job="ragmeter", term="n"}) > 0
      )
      # A method that another has replaced is no longer reported.
      unless ignoring (term) (
        ragmeter:sums:window{job="ragmeter", term="n"} and on (namespace, job, pipeline, metric) ragmeter:sums:per_minute{job="ragmeter", term="n"}
        unless on (namespace, job, pipeline, metric, measure, method) ragmeter:sums:per_minute{job="ragmeter", term="n"}
      )
  - record: ragmeter:sums:mean
    expr: |-
      ragmeter:sums:window{job="ragmeter", term=~"yy?|w[yf]+"}
      / ignoring (term) group_left () (ragmeter:sums:window{job="ragmeter", term="w"} or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n"})
      and ignoring (term) ragmeter:score:count{job="ragmeter"}
  - record: ragmeter:score:cov_yy
    expr: |-
      ragmeter:sums:mean{job="ragmeter", term=~"w?yy"}
      - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?y"} * ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?y"}
  - record: ragmeter:score:cov_yf
    expr: |-
      ragmeter:sums:mean{job="ragmeter", term=~"w?yf"}
      - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?y"} * ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?f"}
  - record: ragmeter:score:cov_ff
    expr: |-
      ragmeter:sums:mean{job="ragmeter", term=~"w?ff"}
      - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?f"} * ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?f"}
  - record: ragmeter:score:lambda
    expr: |-
      avg without (window) (
        clamp(ragmeter:score:cov_yf{job="ragmeter"} / (ragmeter:score:cov_ff{job="ragmeter"} > 0.0001), 0, 1)
        and ragmeter:score:count{job="ragmeter", window=~"6h|baseline"} >= 30
      )
  - record: ragmeter:score:estimate
    expr: |-
      clamp(
        ragmeter:sums:mean{job="ragmeter", term=~"wy"} + ignoring (term) (
          ragmeter:sums:window{job="ragmeter", term="f"} / ignoring (term) (ragmeter:sums:window{job="ragmeter", term="eligible"} > 0)
          - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"wf"}
        ) * ignoring (window) group_left () ragmeter:score:lambda{job="ragmeter"}
        or sum without (term) (ragmeter:sums:mean{job="ragmeter", term=~"w?y"}),
        0, 1
      )
  - record: ragmeter:score:variance
    expr: |-
      clamp_min(
        ragmeter:score:cov_yy{job="ragmeter"} - (
          (2 * ragmeter:score:cov_yf{job="ragmeter"} - ragmeter:score:cov_ff{job="ragmeter"} * ignoring (window) group_left () ragmeter:score:lambda{job="ragmeter"})
          * ignoring (window) group_left () ragmeter:score:lambda{job="ragmeter"}
          * clamp_min(1 - ragmeter:score:count{job="ragmeter"} / ignoring (term) ragmeter:sums:window{job="ragmeter", term="eligible"}, 0)
          or 0 * ragmeter:score:count{job="ragmeter"}
        ),
        0
      )
  - record: ragmeter:score:margin95
    expr: |-
      (1.96 + 2.4 / ragmeter:score:count{job="ragmeter"})
      * sqrt((ragmeter:score:variance{job="ragmeter"} + 0.25 / ragmeter:score:count{job="ragmeter"}) / ragmeter:score:count{job="ragmeter"})
  - record: ragmeter:score:lower95
    expr: |-
      clamp_min(ragmeter:score:estimate{job="ragmeter"} - ragmeter:score:margin95{job="ragmeter"}, 0)
  - record: ragmeter:score:upper95
    expr: |-
      clamp_max(ragmeter:score:estimate{job="ragmeter"} + ragmeter:score:margin95{job="ragmeter"}, 1)
  - record: ragmeter:drift:drop
    expr: |-
      -ragmeter:score:estimate{job="ragmeter", window!="baseline"} + ignoring (window) group_left () ragmeter:score:estimate{job="ragmeter", window="baseline"}
  - record: ragmeter:drift:min_drop
    expr: |-
      0.05 * sum without (window) (clamp_max(ragmeter:score:estimate{job="ragmeter", window="baseline"} / 0.25, 1))
  - record: ragmeter:drift:stderr
    expr: |-
      sqrt(
        (
          ragmeter:score:variance{job="ragmeter", window!="baseline"} > ignoring (window) group_left () ragmeter:score:variance{job="ragmeter", window="baseline"}
          or 0 * ragmeter:score:variance{job="ragmeter", window!="baseline"} + ignoring (window) group_left () ragmeter:score:variance{job="ragmeter", window="baseline"}
        )
        / (ragmeter:score:count{job="ragmeter", window!="baseline"} >= 30)
      )
  - record: ragmeter:drift:detectable_drop
    expr: |-
      sqrt(
        (4.2 * ragmeter:drift:stderr{job="ragmeter"}) ^ 2
        * (1 + ragmeter:score:count{job="ragmeter", window!="baseline"} / ignoring (window) group_left () (ragmeter:score:count{job="ragmeter", window="baseline"} >= 30))
        + ignoring (window) group_left () ragmeter:drift:min_drop{job="ragmeter"} ^ 2
      )
  - record: ragmeter:drift:settled
    expr: |-
      label_replace(changes(ragmeter:drift:state{job="ragmeter"}[8m]) == 0, "window", "5m", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[33m]) == 0, "window", "30m", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[63m]) == 0, "window", "1h", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[123m]) == 0, "window", "2h", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:drift:begun
    expr: |-
      max without (window) ((ragmeter:drift:drop{job="ragmeter"} > ragmeter:drift:detectable_drop{job="ragmeter"}) and ragmeter:drift:settled{job="ragmeter"})
  - record: ragmeter:drift:recovered
    expr: |-
      count without (window) (
        (
          -ragmeter:score:estimate{job="ragmeter", window!="baseline"} + ignoring (window) group_left () ragmeter:score:lower95{job="ragmeter", window="baseline"} + 3.5 * ragmeter:drift:stderr{job="ragmeter"}
          < ignoring (window) group_left () ((last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) / 2 > 0.75 * ragmeter:drift:min_drop{job="ragmeter"}) or 0.75 * ragmeter:drift:min_drop{job="ragmeter"})
        )
        and ragmeter:drift:settled{job="ragmeter"}
      )
  - record: ragmeter:drift:lasting
    expr: |-
      (
        ((last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) > 0) and ragmeter:drift:min_drop{job="ragmeter"})
        and ignoring (window) present_over_time(ragmeter:score:count{job="ragmeter", window="5m"}[1d])
      )
      unless ragmeter:drift:recovered{job="ragmeter"}
  - record: ragmeter:drift:state
    expr: |-
      ragmeter:drift:lasting{job="ragmeter"}
      # Drift that has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) > 0)
      or ragmeter:drift:begun{job="ragmeter"}
      or 0 * ragmeter:drift:min_drop{job="ragmeter"}
  - record: ragmeter:drift:report
    expr: |-
      (
        (
          label_replace(ragmeter:score:estimate{job="ragmeter", window!="baseline"} + ragmeter:drift:drop{job="ragmeter"}, "figure", "baseline", "", "")
          or label_replace(ragmeter:score:estimate{job="ragmeter", window!="baseline"}, "figure", "recent", "", "")
          or label_replace(sum without (term) (ragmeter:sums:window{job="ragmeter", term="n"}), "figure", "events", "", "")
        )
        and ignoring (figure) topk by (namespace, job, pipeline) (
          1, ragmeter:drift:drop{job="ragmeter"} / ragmeter:drift:detectable_drop{job="ragmeter"} > 1 and ignoring (window) ragmeter:drift:state{job="ragmeter"} > 0
        )
        or on (namespace, job, pipeline) ragmeter:drift:report{job="ragmeter"}
      )
      and on (namespace, job, pipeline) ragmeter:drift:state{job="ragmeter"} > 0
  - record: ragmeter:floor:report
    expr: |-
      (
        label_replace(ragmeter:score:estimate{job="ragmeter", measure="score", window=~"30m|6h"}, "figure", "recent", "", "")
        or label_replace(sum without (term) (ragmeter:sums:window{job="ragmeter", term="n"}), "figure", "events", "", "")
      )
      and ignoring (figure) bottomk by (namespace, job, pipeline, metric) (
        1,
        ragmeter:score:estimate{job="ragmeter", measure="score", window=~"30m|6h"} + 4 / 1.96 * ragmeter:score:margin95{job="ragmeter", measure="score", window=~"30m|6h"}
        < on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{job="ragmeter", kind="floor"})
        and ragmeter:score:count{job="ragmeter", measure="score", window=~"30m|6h"} >= 30
      )
      # The long window would go on for hours after a fix.
      unless on (namespace, job, pipeline, metric, measure, method) ragmeter:score:lower95{job="ragmeter", measure="score", window=~"30m"}
      > on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{job="ragmeter", kind="floor"})
- name: ragmeter.traffic
  interval: 1m
  rules:
  - record: ragmeter:events:recent
    expr: |-
      sum by (namespace, job, pipeline) (increase(ragmeter_events_total{job="ragmeter"}[15m]))
      or 0 * sum without (kind) (max_over_time(ragmeter:events:recent{job="ragmeter", kind="read"}[7d]) > 0)
    labels:
      kind: read
  - record: ragmeter:events:recent
    expr: |-
      label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_events_total{job="ragmeter", outcome="invalid"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "invalid", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_events_total{job="ragmeter", outcome="unscorable"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "unscorable", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_empty_retrievals_total{job="ragmeter"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "empty", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_late_events_total{job="ragmeter"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "late", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_judge_events_total{job="ragmeter"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "sampled", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_judge_events_total{job="ragmeter", outcome="judged"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "judged", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_judge_events_total{job="ragmeter", outcome="failed"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="read"}), "kind", "failed", "", "")
  - record: ragmeter:events:recent
    expr: |-
      clamp_min(ragmeter:events:recent{job="ragmeter", kind="read"} - ignoring (kind) ragmeter:events:recent{job="ragmeter", kind="late"}, 0)
    labels:
      kind: timely
  - record: ragmeter:events:usual
    expr: |-
      sum without (kind) (
        ragmeter:events:recent{job="ragmeter", kind="timely"} offset 7d
        or ragmeter:events:recent{job="ragmeter", kind="timely"} offset 6d
        or ragmeter:events:recent{job="ragmeter", kind="timely"} offset 5d
        or ragmeter:events:recent{job="ragmeter", kind="timely"} offset 4d
        or ragmeter:events:recent{job="ragmeter", kind="timely"} offset 3d
        or ragmeter:events:recent{job="ragmeter", kind="timely"} offset 2d
        or ragmeter:events:recent{job="ragmeter", kind="timely"} offset 1d
        or max_over_time(ragmeter:events:recent{job="ragmeter", kind="timely"}[1d])
      )
  - record: ragmeter:empty_share:recent
    expr: |-
      clamp_max(ragmeter:events:recent{job="ragmeter", kind="empty"} / ignoring (kind) (ragmeter:events:recent{job="ragmeter", kind="timely"} > 0), 1)
  - record: ragmeter:empty_share:usual
    expr: |-
      sum_over_time(ragmeter:events:healthy{job="ragmeter", kind="empty"}[7d] offset 15m)
      / ignoring (kind) (sum_over_time(ragmeter:events:healthy{job="ragmeter", kind="timely"}[7d] offset 15m) > 0)
  - record: ragmeter:empty_share:raised
    expr: |-
      ragmeter:empty_share:recent{job="ragmeter"} > ragmeter:empty_share:usual{job="ragmeter"} + 0.05
      and asin(sqrt(ragmeter:empty_share:recent{job="ragmeter"})) - asin(sqrt(ragmeter:empty_share:usual{job="ragmeter"}))
      > ignoring (kind) 2.5 / sqrt(ragmeter:events:recent{job="ragmeter", kind="timely"} >= 20)
  - record: ragmeter:events:healthy
    expr: |-
      ragmeter:events:recent{job="ragmeter", kind=~"empty|timely"}
      unless ignoring (kind) ragmeter:empty_share:raised{job="ragmeter"}
      unless ignoring (kind) ragmeter:events:recent{job="ragmeter", kind="late"} > ignoring (kind) ragmeter:events:recent{job="ragmeter", kind="timely"}
  - record: ragmeter:metric_share:usual
    expr: |-
      quantile_over_time(0.1, ragmeter:metric_share:healthy{job="ragmeter"}[7d:15m])
      and count_over_time(ragmeter:metric_share:healthy{job="ragmeter"}[7d:15m]) >= 4
  - record: ragmeter:metric_share:recent
    expr: |-
      (
        sum by (namespace, job, pipeline, metric) (
          increase(ragmeter_score_sums_total{job="ragmeter", measure="score", term="n"}[15m])
          or increase(ragmeter_judged_sums_total{job="ragmeter", measure="score", term="eligible"}[15m])
        )
        or 0 * ragmeter:metric_share:usual{job="ragmeter"}
      )
      / on (namespace, job, pipeline) group_left () (
        ragmeter:events:recent{job="ragmeter", kind="timely"} >= 20 unless ignoring (kind) ragmeter:events:recent{job="ragmeter", kind="late"} > ignoring (kind) ragmeter:events:recent{job="ragmeter", kind="timely"}
      )
  - record: ragmeter:metric_share:fallen
    expr: |-
      ragmeter:metric_share:recent{job="ragmeter"} < ragmeter:metric_share:usual{job="ragmeter"} / 2
      and ragmeter:metric_share:usual{job="ragmeter"} * on (namespace, job, pipeline) group_left () ragmeter:events:recent{job="ragmeter", kind="timely"} >= 40
  - record: ragmeter:metric_share:healthy
    expr: |-
      ragmeter:metric_share:recent{job="ragmeter"} unless ragmeter:metric_share:fallen{job="ragmeter"}
