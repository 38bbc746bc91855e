# Written by `ragmeter rules`. Edits here are lost when it runs again.
groups:
- name: __NAME__.scores
  interval: 1m
  rules:
  - record: ragmeter:sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, metric, measure, method, term) (
        increase(ragmeter_score_sums_total{__SELECTOR__}[3m]) and ragmeter_score_sums_total{__SELECTOR__} offset 3m
        or increase(ragmeter_judged_sums_total{__SELECTOR__}[3m]) and ragmeter_judged_sums_total{__SELECTOR__} offset 3m
      ) / 3
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{__SELECTOR__}[270s])
    labels:
      window: 5m
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{__SELECTOR__}[870s])
    labels:
      window: 15m
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{__SELECTOR__}[1770s])
    labels:
      window: 30m
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{__SELECTOR__}[3570s])
    labels:
      window: 1h
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{__SELECTOR__}[7170s])
    labels:
      window: 2h
  - record: ragmeter:sums:window
    expr: |-
      sum_over_time(ragmeter:sums:per_minute{__SELECTOR__}[21570s])
    labels:
      window: 6h
  - record: ragmeter:sums:healthy
    expr: |-
      sum without (window) (
        ragmeter:sums:window{__SELECTOR__, window="15m"}
        or label_replace(0 * ragmeter:sums:window{__SELECTOR__, window="15m", term="n"} + 900, "term", "seconds", "", "")
      )
      and on (namespace, job, pipeline, metric, measure, method) ragmeter:sums:window{__SELECTOR__, window="15m", term="n"} > 0
      unless on (namespace, job, pipeline, metric, measure, method) present_over_time(ragmeter:sums:healthy{__SELECTOR__, term="n"}[870s])
      unless on (namespace, job, pipeline) max_over_time(ragmeter:drift:state{__SELECTOR__}[18m]) > 0
  - record: ragmeter:sums:window
    expr: |-
      # Frozen during drift.
      sum without (window) (last_over_time(ragmeter:sums:window{__SELECTOR__, window="baseline"}[2h]))
      and on (namespace, job, pipeline) last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) > 0
      # The week before the longest window.
      or sum_over_time(ragmeter:sums:healthy{__SELECTOR__}[7d] offset 6h)
      and ignoring (term) present_over_time(ragmeter:sums:healthy{__SELECTOR__, term="n"}[7d] offset 12h)
      # Or all that a young pipeline has before the shortest.
      or sum_over_time(ragmeter:sums:healthy{__SELECTOR__}[12h] offset 5m)
    labels:
      window: baseline
  - record: ragmeter:baseline:seconds
    expr: |-
      sum without (window, term) (
        ragmeter:sums:window{__SELECTOR__, window="baseline", term="seconds"}
      )
  - record: ragmeter:score:count
    expr: |-
      (
        ragmeter:sums:window{__SELECTOR__, term="w"} ^ 2 / ignoring (term) ragmeter:sums:window{__SELECTOR__, term="ww"} > 0
        or sum without (term) (ragmeter:sums:window{__SELECTOR__, term="n"}) > 0
      )
      # A method that another has replaced is no longer reported.
      unless ignoring (term) (
        ragmeter:sums:window{__SELECTOR__, term="n"} and on (namespace, job, pipeline, metric) ragmeter:sums:per_minute{__SELECTOR__, term="n"}
        unless on (namespace, job, pipeline, metric, measure, method) ragmeter:sums:per_minute{__SELECTOR__, term="n"}
      )
  - record: ragmeter:sums:mean
    expr: |-
      ragmeter:sums:window{__SELECTOR__, term=~"yy?|w[yf]+"}
      / ignoring (term) group_left () (ragmeter:sums:window{__SELECTOR__, term="w"} or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n"})
      and ignoring (term) ragmeter:score:count{__SELECTOR__}
  - record: ragmeter:score:cov_yy
    expr: |-
      ragmeter:sums:mean{__SELECTOR__, term=~"w?yy"}
      - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?y"} * ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?y"}
  - record: ragmeter:score:cov_yf
    expr: |-
      ragmeter:sums:mean{__SELECTOR__, term=~"w?yf"}
      - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?y"} * ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?f"}
  - record: ragmeter:score:cov_ff
    expr: |-
      ragmeter:sums:mean{__SELECTOR__, term=~"w?ff"}
      - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?f"} * ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?f"}
  - record: ragmeter:score:lambda
    expr: |-
      avg without (window) (
        clamp(ragmeter:score:cov_yf{__SELECTOR__} / (ragmeter:score:cov_ff{__SELECTOR__} > 0.0001), 0, 1)
        and ragmeter:score:count{__SELECTOR__, window=~"6h|baseline"} >= 30
      )
  - record: ragmeter:score:estimate
    expr: |-
      clamp(
        ragmeter:sums:mean{__SELECTOR__, term=~"wy"} + ignoring (term) (
          ragmeter:sums:window{__SELECTOR__, term="f"} / ignoring (term) (ragmeter:sums:window{__SELECTOR__, term="eligible"} > 0)
          - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"wf"}
        ) * ignoring (window) group_left () ragmeter:score:lambda{__SELECTOR__}
        or sum without (term) (ragmeter:sums:mean{__SELECTOR__, term=~"w?y"}),
        0, 1
      )
  - record: ragmeter:score:variance
    expr: |-
      clamp_min(
        ragmeter:score:cov_yy{__SELECTOR__} - (
          (2 * ragmeter:score:cov_yf{__SELECTOR__} - ragmeter:score:cov_ff{__SELECTOR__} * ignoring (window) group_left () ragmeter:score:lambda{__SELECTOR__})
          * ignoring (window) group_left () ragmeter:score:lambda{__SELECTOR__}
          * clamp_min(1 - ragmeter:score:count{__SELECTOR__} / ignoring (term) ragmeter:sums:window{__SELECTOR__, term="eligible"}, 0)
          or 0 * ragmeter:score:count{__SELECTOR__}
        ),
        0
      )
  - record: ragmeter:score:margin95
    expr: |-
      (1.96 + 2.4 / ragmeter:score:count{__SELECTOR__})
      * sqrt((ragmeter:score:variance{__SELECTOR__} + 0.25 / ragmeter:score:count{__SELECTOR__}) / ragmeter:score:count{__SELECTOR__})
  - record: ragmeter:score:lower95
    expr: |-
      clamp_min(ragmeter:score:estimate{__SELECTOR__} - ragmeter:score:margin95{__SELECTOR__}, 0)
  - record: ragmeter:score:upper95
    expr: |-
      clamp_max(ragmeter:score:estimate{__SELECTOR__} + ragmeter:score:margin95{__SELECTOR__}, 1)
  - record: ragmeter:drift:drop
    expr: |-
      -ragmeter:score:estimate{__SELECTOR__, window!="baseline"} + ignoring (window) group_left () ragmeter:score:estimate{__SELECTOR__, window="baseline"}
  - record: ragmeter:drift:min_drop
    expr: |-
      __MIN_DROP__ * sum without (window) (clamp_max(ragmeter:score:estimate{__SELECTOR__, window="baseline"} / 0.25, 1))
  - record: ragmeter:drift:stderr
    expr: |-
      sqrt(
        (
          ragmeter:score:variance{__SELECTOR__, window!="baseline"} > ignoring (window) group_left () ragmeter:score:variance{__SELECTOR__, window="baseline"}
          or 0 * ragmeter:score:variance{__SELECTOR__, window!="baseline"} + ignoring (window) group_left () ragmeter:score:variance{__SELECTOR__, window="baseline"}
        )
        / (ragmeter:score:count{__SELECTOR__, window!="baseline"} >= 30)
      )
  - record: ragmeter:drift:detectable_drop
    expr: |-
      sqrt(
        (4.2 * ragmeter:drift:stderr{__SELECTOR__}) ^ 2
        * (1 + ragmeter:score:count{__SELECTOR__, window!="baseline"} / ignoring (window) group_left () (ragmeter:score:count{__SELECTOR__, window="baseline"} >= 30))
        + ignoring (window) group_left () ragmeter:drift:min_drop{__SELECTOR__} ^ 2
      )
  - record: ragmeter:drift:settled
    expr: |-
      label_replace(changes(ragmeter:drift:state{__SELECTOR__}[8m]) == 0, "window", "5m", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[33m]) == 0, "window", "30m", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[63m]) == 0, "window", "1h", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[123m]) == 0, "window", "2h", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:drift:begun
    expr: |-
      max without (window) ((ragmeter:drift:drop{__SELECTOR__} > ragmeter:drift:detectable_drop{__SELECTOR__}) and ragmeter:drift:settled{__SELECTOR__})
  - record: ragmeter:drift:recovered
    expr: |-
      count without (window) (
        (
          -ragmeter:score:estimate{__SELECTOR__, window!="baseline"} + ignoring (window) group_left () ragmeter:score:lower95{__SELECTOR__, window="baseline"} + 3.5 * ragmeter:drift:stderr{__SELECTOR__}
          < ignoring (window) group_left () ((last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) / 2 > 0.75 * ragmeter:drift:min_drop{__SELECTOR__}) or 0.75 * ragmeter:drift:min_drop{__SELECTOR__})
        )
        and ragmeter:drift:settled{__SELECTOR__}
      )
  - record: ragmeter:drift:lasting
    expr: |-
      (
        ((last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) > 0) and ragmeter:drift:min_drop{__SELECTOR__})
        and ignoring (window) present_over_time(ragmeter:score:count{__SELECTOR__, window="5m"}[1d])
      )
      unless ragmeter:drift:recovered{__SELECTOR__}
  - record: ragmeter:drift:state
    expr: |-
      ragmeter:drift:lasting{__SELECTOR__}
      # Drift that has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) > 0)
      or ragmeter:drift:begun{__SELECTOR__}
      or 0 * ragmeter:drift:min_drop{__SELECTOR__}
  - record: ragmeter:drift:report
    expr: |-
      (
        (
          label_replace(ragmeter:score:estimate{__SELECTOR__, window!="baseline"} + ragmeter:drift:drop{__SELECTOR__}, "figure", "baseline", "", "")
          or label_replace(ragmeter:score:estimate{__SELECTOR__, window!="baseline"}, "figure", "recent", "", "")
          or label_replace(sum without (term) (ragmeter:sums:window{__SELECTOR__, term="n"}), "figure", "events", "", "")
        )
        and ignoring (figure) topk by (namespace, job, pipeline) (
          1, ragmeter:drift:drop{__SELECTOR__} / ragmeter:drift:detectable_drop{__SELECTOR__} > 1 and ignoring (window) ragmeter:drift:state{__SELECTOR__} > 0
        )
        or on (namespace, job, pipeline) ragmeter:drift:report{__SELECTOR__}
      )
      and on (namespace, job, pipeline) ragmeter:drift:state{__SELECTOR__} > 0
  - record: ragmeter:floor:report
    expr: |-
      (
        label_replace(ragmeter:score:estimate{__SELECTOR__, measure="score", window=~"30m|6h"}, "figure", "recent", "", "")
        or label_replace(sum without (term) (ragmeter:sums:window{__SELECTOR__, term="n"}), "figure", "events", "", "")
      )
      and ignoring (figure) bottomk by (namespace, job, pipeline, metric) (
        1,
        ragmeter:score:estimate{__SELECTOR__, measure="score", window=~"30m|6h"} + 4 / 1.96 * ragmeter:score:margin95{__SELECTOR__, measure="score", window=~"30m|6h"}
        < on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{__SELECTOR__, kind="floor"})
        and ragmeter:score:count{__SELECTOR__, measure="score", window=~"30m|6h"} >= 30
      )
      # The long window would go on for hours after a fix.
      unless on (namespace, job, pipeline, metric, measure, method) ragmeter:score:lower95{__SELECTOR__, measure="score", window=~"30m"}
      > on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{__SELECTOR__, kind="floor"})
- name: __NAME__.traffic
  interval: 1m
  rules:
  - record: ragmeter:events:recent
    expr: |-
      sum by (namespace, job, pipeline) (increase(ragmeter_events_total{__SELECTOR__}[15m]))
      or 0 * sum without (kind) (max_over_time(ragmeter:events:recent{__SELECTOR__, kind="read"}[7d]) > 0)
    labels:
      kind: read
  - record: ragmeter:events:recent
    expr: |-
      label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_events_total{__SELECTOR__, outcome="invalid"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "invalid", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_events_total{__SELECTOR__, outcome="unscorable"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "unscorable", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_empty_retrievals_total{__SELECTOR__}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "empty", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_late_events_total{__SELECTOR__}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "late", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_judge_events_total{__SELECTOR__}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "sampled", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_judge_events_total{__SELECTOR__, outcome="judged"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "judged", "", "")
      or label_replace(sum by (namespace, job, pipeline) (increase(ragmeter_judge_events_total{__SELECTOR__, outcome="failed"}[15m])) or 0 * sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"}), "kind", "failed", "", "")
  - record: ragmeter:events:recent
    expr: |-
      clamp_min(ragmeter:events:recent{__SELECTOR__, kind="read"} - ignoring (kind) ragmeter:events:recent{__SELECTOR__, kind="late"}, 0)
    labels:
      kind: timely
  - record: ragmeter:events:usual
    expr: |-
      sum without (kind) (
        ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 7d
        or ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 6d
        or ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 5d
        or ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 4d
        or ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 3d
        or ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 2d
        or ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 1d
        or max_over_time(ragmeter:events:recent{__SELECTOR__, kind="timely"}[1d])
      )
  - record: ragmeter:empty_share:recent
    expr: |-
      clamp_max(ragmeter:events:recent{__SELECTOR__, kind="empty"} / ignoring (kind) (ragmeter:events:recent{__SELECTOR__, kind="timely"} > 0), 1)
  - record: ragmeter:empty_share:usual
    expr: |-
      sum_over_time(ragmeter:events:healthy{__SELECTOR__, kind="empty"}[7d] offset 15m)
      / ignoring (kind) (sum_over_time(ragmeter:events:healthy{__SELECTOR__, kind="timely"}[7d] offset 15m) > 0)
  - record: ragmeter:empty_share:raised
    expr: |-
      ragmeter:empty_share:recent{__SELECTOR__} > ragmeter:empty_share:usual{__SELECTOR__} + 0.05
      and asin(sqrt(ragmeter:empty_share:recent{__SELECTOR__})) - asin(sqrt(ragmeter:empty_share:usual{__SELECTOR__}))
      > ignoring (kind) 2.5 / sqrt(ragmeter:events:recent{__SELECTOR__, kind="timely"} >= 20)
  - record: ragmeter:events:healthy
    expr: |-
      ragmeter:events:recent{__SELECTOR__, kind=~"empty|timely"}
      unless ignoring (kind) ragmeter:empty_share:raised{__SELECTOR__}
      unless ignoring (kind) ragmeter:events:recent{__SELECTOR__, kind="late"} > ignoring (kind) ragmeter:events:recent{__SELECTOR__, kind="timely"}
  - record: ragmeter:metric_share:usual
    expr: |-
      quantile_over_time(0.1, ragmeter:metric_share:healthy{__SELECTOR__}[7d:15m])
      and count_over_time(ragmeter:metric_share:healthy{__SELECTOR__}[7d:15m]) >= 4
  - record: ragmeter:metric_share:recent
    expr: |-
      (
        sum by (namespace, job, pipeline, metric) (
          increase(ragmeter_score_sums_total{__SELECTOR__, measure="score", term="n"}[15m])
          or increase(ragmeter_judged_sums_total{__SELECTOR__, measure="score", term="eligible"}[15m])
        )
        or 0 * ragmeter:metric_share:usual{__SELECTOR__}
      )
      / on (namespace, job, pipeline) group_left () (
        ragmeter:events:recent{__SELECTOR__, kind="timely"} >= 20 unless ignoring (kind) ragmeter:events:recent{__SELECTOR__, kind="late"} > ignoring (kind) ragmeter:events:recent{__SELECTOR__, kind="timely"}
      )
  - record: ragmeter:metric_share:fallen
    expr: |-
      ragmeter:metric_share:recent{__SELECTOR__} < ragmeter:metric_share:usual{__SELECTOR__} / 2
      and ragmeter:metric_share:usual{__SELECTOR__} * on (namespace, job, pipeline) group_left () ragmeter:events:recent{__SELECTOR__, kind="timely"} >= 40
  - record: ragmeter:metric_share:healthy
    expr: |-
      ragmeter:metric_share:recent{__SELECTOR__} unless ragmeter:metric_share:fallen{__SELECTOR__}
