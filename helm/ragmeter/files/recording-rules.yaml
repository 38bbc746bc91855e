# Written by `ragmeter rules`. Edits here are lost when it runs again.
groups:
- name: __NAME__.scores
  interval: 1m
  rules:
  - record: ragmeter:sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, metric, measure, method, term) (
        (increase(ragmeter_distinct_sums_total{__SELECTOR__}[3m]) and ragmeter_distinct_sums_total{__SELECTOR__} offset 3m)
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
        (
          ragmeter:sums:window{__SELECTOR__, window="15m"} offset 5m
          or label_replace(0 * ragmeter:sums:window{__SELECTOR__, term="n", window="15m"} offset 5m + 900, "term", "seconds", "", "")
        )
        and on (namespace, job, pipeline, metric, measure, method) (
          (
            (ragmeter:sums:window{__SELECTOR__, term="n", window="15m"} offset 5m > 0)
            unless on (namespace, job, pipeline, metric, measure, method) present_over_time(ragmeter:sums:healthy{__SELECTOR__, term="n"}[870s])
          )
          unless on (namespace, job, pipeline, metric, measure, method) (max_over_time(ragmeter:drift:frozen{__SELECTOR__}[23m] offset 20s) > 0)
        )
      )
  - record: ragmeter:sums:window
    expr: |-
      # Frozen during an alarm.
      (
        sum without (window) (last_over_time(ragmeter:sums:window{__SELECTOR__, window="baseline"}[2h]))
        and on (namespace, job, pipeline, metric, measure, method) (last_over_time(ragmeter:drift:frozen{__SELECTOR__}[2h] offset 20s) > 0)
      )
      # Otherwise the past week, less a gap that grows with the pipeline's age.
      or (
        sum_over_time(ragmeter:sums:healthy{__SELECTOR__}[7d] offset 355m)
        and ignoring (term) present_over_time(
          ragmeter:sums:healthy{__SELECTOR__, term="n"}[7d] offset 715m
        )
      )
      or (
        sum_over_time(ragmeter:sums:healthy{__SELECTOR__}[12h] offset 55m)
        and ignoring (term) present_over_time(
          ragmeter:sums:healthy{__SELECTOR__, term="n"}[12h] offset 100m
        )
      )
      or (
        sum_over_time(ragmeter:sums:healthy{__SELECTOR__}[105m] offset 25m)
        and ignoring (term) present_over_time(
          ragmeter:sums:healthy{__SELECTOR__, term="n"}[105m] offset 55m
        )
      )
      or sum_over_time(ragmeter:sums:healthy{__SELECTOR__}[1h])
    labels:
      window: baseline
  - record: ragmeter:score:count
    expr: |-
      (
        ragmeter:sums:window{__SELECTOR__, term="w"} ^ 2 / ignoring (term) ragmeter:sums:window{__SELECTOR__, term="ww"} > 0
        or sum without (term) (ragmeter:sums:window{__SELECTOR__, term="n"}) > 0
      )
      unless ignoring (term) (
        (ragmeter:sums:window{__SELECTOR__, term="n"} and on (namespace, job, pipeline, metric) ragmeter:sums:per_minute{__SELECTOR__, term="n"})
        unless on (namespace, job, pipeline, metric, measure, method) ragmeter:sums:per_minute{__SELECTOR__, term="n"}
      )
  - record: ragmeter:sums:mean
    expr: |-
      ragmeter:sums:window{__SELECTOR__, term=~"yy?|w[yf]+"}
      / ignoring (term) group_left () (ragmeter:sums:window{__SELECTOR__, term="w"} or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n"})
      and ignoring (term) ragmeter:score:count{__SELECTOR__}
  - record: ragmeter:score:filled
    expr: |-
      (1 - ragmeter:sums:window{__SELECTOR__, term="empty"} / ignoring (term) ragmeter:sums:window{__SELECTOR__, term="eligible"} > 0 and ragmeter:score:count{__SELECTOR__})
      or ragmeter:score:count{__SELECTOR__} ^ 0
  - record: ragmeter:score:covariance
    expr: |-
      label_replace(
        ragmeter:sums:mean{__SELECTOR__, term=~"w?yy"}
        - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?y"} * ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?y"}
        , "pair", "yy", "", "")
      or label_replace(
        ragmeter:sums:mean{__SELECTOR__, term=~"w?yf"}
        - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?y"} * ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?f"}
        , "pair", "yf", "", "")
      or label_replace(
        ragmeter:sums:mean{__SELECTOR__, term=~"w?ff"}
        - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?f"} * ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"w?f"}
        , "pair", "ff", "", "")
  - record: ragmeter:score:lambda
    expr: |-
      avg without (window) (
        clamp(sum without (pair) (ragmeter:score:covariance{__SELECTOR__, pair="yf"}) / (sum without (pair) (ragmeter:score:covariance{__SELECTOR__, pair="ff"}) > 0.0001), 0, 1)
        and ragmeter:score:count{__SELECTOR__, window=~"6h|baseline"} >= 30
      )
  - record: ragmeter:score:estimate
    expr: |-
      clamp(
        ragmeter:sums:mean{__SELECTOR__, term=~"wy"} + ignoring (term) (
          ragmeter:sums:window{__SELECTOR__, term="f"} / ignoring (term) (ragmeter:sums:window{__SELECTOR__, term="eligible"} > 0) / ragmeter:score:filled{__SELECTOR__}
          - ignoring (term) ragmeter:sums:mean{__SELECTOR__, term=~"wf"}
        ) * ignoring (window) group_left () ragmeter:score:lambda{__SELECTOR__}
        or sum without (term) (ragmeter:sums:mean{__SELECTOR__, term=~"w?y"}),
        0, 1
      )
      * ragmeter:score:filled{__SELECTOR__}
  - record: ragmeter:score:variance
    expr: |-
      clamp_min(
        sum without (pair) (ragmeter:score:covariance{__SELECTOR__, pair="yy"}) - (
          (2 * sum without (pair) (ragmeter:score:covariance{__SELECTOR__, pair="yf"}) - sum without (pair) (ragmeter:score:covariance{__SELECTOR__, pair="ff"}) * ignoring (window) group_left () ragmeter:score:lambda{__SELECTOR__})
          * ignoring (window) group_left () ragmeter:score:lambda{__SELECTOR__}
          * clamp_min(1 - ragmeter:score:count{__SELECTOR__} / ignoring (term) (ragmeter:sums:window{__SELECTOR__, term="eligible"} > 0) / ragmeter:score:filled{__SELECTOR__}, 0)
          or 0 * ragmeter:score:count{__SELECTOR__}
        ),
        0
      )
      * ragmeter:score:filled{__SELECTOR__} ^ 2
      # The share of empty retrievals has noise of its own.
      + (ragmeter:score:estimate{__SELECTOR__} ^ 2 * (1 / ragmeter:score:filled{__SELECTOR__} - 1) * ragmeter:score:count{__SELECTOR__} / ignoring (term) (ragmeter:sums:window{__SELECTOR__, term="eligible"} > 0) or 0 * ragmeter:score:count{__SELECTOR__})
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
- name: __NAME__.drift
  interval: 1m
  rules:
  - record: ragmeter:baseline:seconds
    expr: |-
      sum without (window, term) (ragmeter:sums:window{__SELECTOR__, window="baseline", term="seconds"} offset 20s)
  - record: ragmeter:drift:drop
    expr: |-
      -ragmeter:score:estimate{__SELECTOR__, window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:score:estimate{__SELECTOR__, window="baseline"} offset 20s
  - record: ragmeter:drift:min_drop
    expr: |-
      __MIN_DROP__ * (
        0.15 * sum without (window) (clamp_max(ragmeter:score:estimate{__SELECTOR__, window="baseline", metric=~"lexical_context_relevance"} offset 20s / 0.25, 1))
        or 0.3 * sum without (window) (clamp_max(ragmeter:score:estimate{__SELECTOR__, window="baseline", metric=~"overlap_context_utilization|reranker_context_relevance"} offset 20s / 0.25, 1))
        or sum without (window) (clamp_max(ragmeter:score:estimate{__SELECTOR__, window="baseline"} offset 20s / 0.25, 1))
      )
  - record: ragmeter:drift:inflation
    expr: |-
      clamp_min(min without (choice) (
          label_replace(
            (ragmeter:drift:noise{__SELECTOR__, term="squares"} + ignoring (term) 15 * (1 + 3 / (ragmeter:baseline:seconds{__SELECTOR__} / 900)))
            / ignoring (term) (ragmeter:drift:noise{__SELECTOR__, term="minutes"} + 15)
            or (1 + 3 / (ragmeter:baseline:seconds{__SELECTOR__} / 900))
            , "choice", "learned", "", "")
          or label_replace(1.005 * ragmeter:drift:inflation{__SELECTOR__} and (1 + 3 / (ragmeter:baseline:seconds{__SELECTOR__} / 900)), "choice", "most", "", "")
        ), 1)
  - record: ragmeter:drift:stderr
    expr: |-
      sqrt(
        (
          (ragmeter:score:variance{__SELECTOR__, window!="baseline"} offset 20s > ignoring (window) group_left () ragmeter:score:variance{__SELECTOR__, window="baseline"} offset 20s)
          or 0 * ragmeter:score:variance{__SELECTOR__, window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:score:variance{__SELECTOR__, window="baseline"} offset 20s
        )
        / (ragmeter:score:count{__SELECTOR__, window!="baseline"} offset 20s >= 30) * ignoring (window) group_left () ragmeter:drift:inflation{__SELECTOR__}
      )
  - record: ragmeter:drift:noise
    expr: |-
      sum without (part, window) (
        label_replace(
          (1 - 1 / 10080) * last_over_time(ragmeter:drift:noise{__SELECTOR__}[2h]) and ignoring (term, window) ragmeter:drift:min_drop{__SELECTOR__}
          , "part", "past", "", "")
        or label_replace(
          (
            label_replace(ragmeter:drift:inflation{__SELECTOR__} * clamp_max((
                  (ragmeter:score:estimate{__SELECTOR__, window="5m"} offset 20s - ignoring (window) ragmeter:score:estimate{__SELECTOR__, window="30m"} offset 20s) ^ 2
                  / ignoring (window) (ragmeter:score:variance{__SELECTOR__, window="baseline"} offset 20s > 0.0001)
                  / ignoring (window) (0.85 / (ragmeter:score:count{__SELECTOR__, window="5m"} offset 20s >= 2))
                  / ((1 - ragmeter:score:count{__SELECTOR__, window="5m"} offset 20s / ignoring (window) ragmeter:score:count{__SELECTOR__, window="30m"} offset 20s) > 0.5)
                ) / ragmeter:drift:inflation{__SELECTOR__}, 9), "term", "squares", "", "")
            or label_replace((
                (ragmeter:score:estimate{__SELECTOR__, window="5m"} offset 20s - ignoring (window) ragmeter:score:estimate{__SELECTOR__, window="30m"} offset 20s) ^ 2
                / ignoring (window) (ragmeter:score:variance{__SELECTOR__, window="baseline"} offset 20s > 0.0001)
                / ignoring (window) (0.85 / (ragmeter:score:count{__SELECTOR__, window="5m"} offset 20s >= 2))
                / ((1 - ragmeter:score:count{__SELECTOR__, window="5m"} offset 20s / ignoring (window) ragmeter:score:count{__SELECTOR__, window="30m"} offset 20s) > 0.5)
              ) >= bool 0, "term", "minutes", "", "")
            or label_replace(ragmeter:score:count{__SELECTOR__, window="15m"} offset 20s * (2 * clamp_max(ragmeter:drift:drop{__SELECTOR__, window="15m"}, 0) ^ 2 - ragmeter:drift:stderr{__SELECTOR__, window="15m"} ^ 2), "term", "rises", "", "")
            or label_replace(ragmeter:score:count{__SELECTOR__, window="15m"} offset 20s * (2 * clamp_min(ragmeter:drift:drop{__SELECTOR__, window="15m"}, 0) ^ 2 - ragmeter:drift:stderr{__SELECTOR__, window="15m"} ^ 2), "term", "falls", "", "")
            or label_replace(ragmeter:score:count{__SELECTOR__, window="15m"} offset 20s + 0 * ragmeter:drift:stderr{__SELECTOR__, window="15m"}, "term", "weight", "", "")
          )
          and ignoring (term, window) (max_over_time(ragmeter:drift:frozen{__SELECTOR__}[33m]) == 0)
          , "part", "new", "", "")
      )
  - record: ragmeter:drift:swing
    expr: |-
      sqrt(clamp_min(min without (term) (ragmeter:drift:noise{__SELECTOR__, term=~"rises|falls"}), 0) / ignoring (term) ragmeter:drift:noise{__SELECTOR__, term="weight"})
      or 0 * ragmeter:drift:min_drop{__SELECTOR__}
  - record: ragmeter:drift:detectable_drop
    expr: |-
      sqrt(
        (4.2 * ragmeter:drift:stderr{__SELECTOR__}) ^ 2
        * (1 + ragmeter:score:count{__SELECTOR__, window!="baseline"} offset 20s / ignoring (window) group_left () (ragmeter:score:count{__SELECTOR__, window="baseline"} offset 20s >= 30))
        + ignoring (window) group_left () ((3.5 * ragmeter:drift:swing{__SELECTOR__}) ^ 2 + ragmeter:drift:min_drop{__SELECTOR__} ^ 2)
      )
      * ignoring (window) group_left () (
        0 * ragmeter:drift:min_drop{__SELECTOR__, metric=~"lexical_context_relevance"} + 1.25
        or 0 * ragmeter:drift:min_drop{__SELECTOR__} + 1
      )
  - record: ragmeter:drift:unchecked
    expr: |-
      group without (window) (
        ((sum without (term) (ragmeter:sums:window{__SELECTOR__, term="w", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s) >= 30) unless (sum without (term) (ragmeter:sums:window{__SELECTOR__, term="w", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s) <= on (namespace, job, pipeline, window) group_left () 2 * max by (namespace, job, pipeline, window) (sum without (term) (ragmeter:sums:window{__SELECTOR__, term="w", window=~"1h|6h", metric=~"reranker_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n", window=~"1h|6h", metric=~"reranker_context_relevance"} offset 20s))))
        or ((sum without (term) (ragmeter:sums:window{__SELECTOR__, term="w", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s) >= 30) unless (sum without (term) (ragmeter:sums:window{__SELECTOR__, term="w", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s) <= on (namespace, job, pipeline, window) group_left () 2 * max by (namespace, job, pipeline, window) (sum without (term) (ragmeter:sums:window{__SELECTOR__, term="w", window=~"1h|6h", metric=~"context_relevance|lexical_context_relevance|reranker_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{__SELECTOR__, term="n", window=~"1h|6h", metric=~"context_relevance|lexical_context_relevance|reranker_context_relevance"} offset 20s))))
      )
      # A quiet night changes nothing.
      or (
        (ragmeter:drift:unchecked{__SELECTOR__} and ragmeter:drift:min_drop{__SELECTOR__})
        unless ignoring (window, term) (ragmeter:sums:window{__SELECTOR__, window="6h", term="n"} offset 20s >= 30)
      )
  - record: ragmeter:drift:settled
    expr: |-
      label_replace(changes(ragmeter:drift:state{__SELECTOR__}[8m]) == 0, "window", "5m", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[33m]) == 0, "window", "30m", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[63m]) == 0, "window", "1h", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[123m]) == 0, "window", "2h", "", "")
      or label_replace(changes(ragmeter:drift:state{__SELECTOR__}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:drift:exceeded
    expr: |-
      (ragmeter:drift:drop{__SELECTOR__} > ragmeter:drift:detectable_drop{__SELECTOR__}) and ragmeter:drift:settled{__SELECTOR__}
  - record: ragmeter:drift:confirmed
    expr: |-
      (
        ragmeter:drift:exceeded{__SELECTOR__, measure="score", metric=~"lexical_context_relevance"}
        <= on (namespace, job, pipeline, window) group_left () max by (namespace, job, pipeline, window) (ragmeter:drift:drop{__SELECTOR__, measure="score", metric=~"reranker_context_relevance"} > 0.6 * ragmeter:drift:detectable_drop{__SELECTOR__, measure="score", metric=~"reranker_context_relevance"})
      )
      unless on (namespace, job, pipeline) present_over_time(ragmeter:drift:exceeded{__SELECTOR__, metric=~"lexical_context_relevance"}[1d] offset 1h)
  - record: ragmeter:drift:recovered
    expr: |-
      count without (window) (
        (
          -ragmeter:score:estimate{__SELECTOR__, window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:score:lower95{__SELECTOR__, window="baseline"} offset 20s + 3.5 * ragmeter:drift:stderr{__SELECTOR__}
          < ignoring (window) group_left () ((last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) / 2 > 0.75 * ragmeter:drift:min_drop{__SELECTOR__}) or 0.75 * ragmeter:drift:min_drop{__SELECTOR__})
        )
        and ragmeter:drift:settled{__SELECTOR__}
      )
  - record: ragmeter:drift:lasting
    expr: |-
      (((last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) > 0) and ragmeter:drift:min_drop{__SELECTOR__}) and ignoring (window) present_over_time(ragmeter:score:count{__SELECTOR__, window="5m"}[1d] offset 20s))
      unless ragmeter:drift:recovered{__SELECTOR__}
  - record: ragmeter:drift:state
    expr: |-
      ragmeter:drift:lasting{__SELECTOR__}
      # What has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:drift:state{__SELECTOR__}[2h]) > 0)
      or max without (window) (
        (ragmeter:drift:exceeded{__SELECTOR__} unless (ragmeter:drift:exceeded{__SELECTOR__, metric=~"lexical_context_relevance"} unless ignoring (window) ragmeter:drift:unchecked{__SELECTOR__}))
        or ragmeter:drift:confirmed{__SELECTOR__}
      )
      or 0 * ragmeter:drift:min_drop{__SELECTOR__}
  - record: ragmeter:drift:retrieval
    expr: |-
      count by (namespace, job, pipeline) (
        (ragmeter:drift:state{__SELECTOR__, metric!~"context_utilization|overlap_context_utilization|user_feedback"} > 0)
        or ((ragmeter:drift:state{__SELECTOR__} > 0) and ragmeter:drift:unchecked{__SELECTOR__})
      )
      or 0 * count by (namespace, job, pipeline) (ragmeter:drift:state{__SELECTOR__})
  - record: ragmeter:drift:answers
    expr: |-
      count by (namespace, job, pipeline) (ragmeter:drift:state{__SELECTOR__} > 0)
      unless on (namespace, job, pipeline) (ragmeter:drift:retrieval{__SELECTOR__} > 0)
  - record: ragmeter:drift:frozen
    expr: |-
      ((0 * ragmeter:drift:state{__SELECTOR__} + 1) and on (namespace, job, pipeline) (ragmeter:drift:retrieval{__SELECTOR__} > 0))
      or ragmeter:drift:state{__SELECTOR__} > bool 0
  - record: ragmeter:drift:report
    expr: |-
      (
        (
          (
            label_replace((ragmeter:score:estimate{__SELECTOR__, window!="baseline"} offset 20s + ragmeter:drift:drop{__SELECTOR__}) and ignoring (window) (ragmeter:drift:state{__SELECTOR__} > 0), "figure", "baseline", "", "")
            or label_replace((ragmeter:score:estimate{__SELECTOR__, window!="baseline"} offset 20s) and ignoring (window) (ragmeter:drift:state{__SELECTOR__} > 0), "figure", "recent", "", "")
            or label_replace((sum without (term) (ragmeter:sums:window{__SELECTOR__, term="n"} offset 20s)) and ignoring (window) (ragmeter:drift:state{__SELECTOR__} > 0), "figure", "events", "", "")
          )
          and ignoring (figure) topk by (namespace, job, pipeline) (
            1, (ragmeter:drift:drop{__SELECTOR__} / ragmeter:drift:detectable_drop{__SELECTOR__} > 1) and ignoring (window) ((
                (ragmeter:drift:state{__SELECTOR__, metric!~"context_utilization|overlap_context_utilization|user_feedback"} > 0)
                or ((ragmeter:drift:state{__SELECTOR__} > 0) and ragmeter:drift:unchecked{__SELECTOR__})
              ) or on (namespace, job, pipeline) (ragmeter:drift:state{__SELECTOR__} > 0))
          )
        )
        or on (namespace, job, pipeline) ragmeter:drift:report{__SELECTOR__}
      )
      and on (namespace, job, pipeline) ((
          (ragmeter:drift:state{__SELECTOR__, metric!~"context_utilization|overlap_context_utilization|user_feedback"} > 0)
          or ((ragmeter:drift:state{__SELECTOR__} > 0) and ragmeter:drift:unchecked{__SELECTOR__})
        ) or on (namespace, job, pipeline) (ragmeter:drift:state{__SELECTOR__} > 0))
  - record: ragmeter:drift:change
    expr: |-
      max by (namespace, job, pipeline, metric) (
        (0 - ragmeter:drift:drop{__SELECTOR__, measure="score"})
        and on (namespace, job, pipeline, window) ragmeter:drift:report{__SELECTOR__}
      )
- name: __NAME__.floor
  interval: 1m
  rules:
  - record: ragmeter:floor:report
    expr: |-
      (
        label_replace(ragmeter:score:estimate{__SELECTOR__, measure="score", window=~"30m|6h"} offset 20s, "figure", "recent", "", "")
        or label_replace(sum without (term) (ragmeter:sums:window{__SELECTOR__, term="n"} offset 20s), "figure", "events", "", "")
      )
      and ignoring (figure) bottomk by (namespace, job, pipeline, metric) (
        1,
        ragmeter:score:estimate{__SELECTOR__, measure="score", window=~"30m|6h"} offset 20s + 4 / 1.96 * ragmeter:score:margin95{__SELECTOR__, measure="score", window=~"30m|6h"} offset 20s
        < on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{__SELECTOR__, kind="floor"})
        and ragmeter:score:count{__SELECTOR__, measure="score", window=~"30m|6h"} offset 20s >= 30
      )
      # The long window would go on for hours after a fix.
      unless on (namespace, job, pipeline, metric, measure, method) ragmeter:score:lower95{__SELECTOR__, measure="score", window=~"30m"} offset 20s
      > on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{__SELECTOR__, kind="floor"})
- name: __NAME__.shape
  interval: 1m
  rules:
  - record: ragmeter:shape_sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, measure, method, term) (
        (increase(ragmeter_shape_sums_total{__SELECTOR__}[3m]) and ragmeter_shape_sums_total{__SELECTOR__} offset 3m)
      ) / 3
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{__SELECTOR__}[270s])
    labels:
      window: 5m
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{__SELECTOR__}[870s])
    labels:
      window: 15m
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{__SELECTOR__}[1770s])
    labels:
      window: 30m
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{__SELECTOR__}[21570s])
    labels:
      window: 6h
  - record: ragmeter:shape_sums:healthy
    expr: |-
      sum without (window) (
        (
          ragmeter:shape_sums:window{__SELECTOR__, window="15m"} offset 5m
          or label_replace(0 * ragmeter:shape_sums:window{__SELECTOR__, term="n", window="15m"} offset 5m + 900, "term", "seconds", "", "")
        )
        and on (namespace, job, pipeline, measure, method) (
          (
            (ragmeter:shape_sums:window{__SELECTOR__, term="n", window="15m"} offset 5m > 0)
            unless on (namespace, job, pipeline, measure, method) present_over_time(ragmeter:shape_sums:healthy{__SELECTOR__, term="n"}[870s])
          )
          unless on (namespace, job, pipeline, measure, method) (max_over_time(ragmeter:shape:state{__SELECTOR__}[23m]) > 0)
        )
      )
  - record: ragmeter:shape_sums:window
    expr: |-
      # Frozen during an alarm.
      (
        sum without (window) (last_over_time(ragmeter:shape_sums:window{__SELECTOR__, window="baseline"}[2h]))
        and on (namespace, job, pipeline, measure, method) (last_over_time(ragmeter:shape:state{__SELECTOR__}[2h]) > 0)
      )
      # Otherwise the past week, less a gap that grows with the pipeline's age.
      or (
        sum_over_time(ragmeter:shape_sums:healthy{__SELECTOR__}[7d] offset 355m)
        and ignoring (term) present_over_time(
          ragmeter:shape_sums:healthy{__SELECTOR__, term="n"}[7d] offset 715m
        )
      )
      or (
        sum_over_time(ragmeter:shape_sums:healthy{__SELECTOR__}[12h] offset 55m)
        and ignoring (term) present_over_time(
          ragmeter:shape_sums:healthy{__SELECTOR__, term="n"}[12h] offset 100m
        )
      )
      or (
        sum_over_time(ragmeter:shape_sums:healthy{__SELECTOR__}[105m] offset 25m)
        and ignoring (term) present_over_time(
          ragmeter:shape_sums:healthy{__SELECTOR__, term="n"}[105m] offset 55m
        )
      )
      or sum_over_time(ragmeter:shape_sums:healthy{__SELECTOR__}[1h])
    labels:
      window: baseline
  - record: ragmeter:shape:mean
    expr: |-
      (
        ragmeter:shape_sums:window{__SELECTOR__, term="y"} - ignoring (term) ragmeter:shape_sums:window{__SELECTOR__, term="y_negative"}
        or sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="y"})
      )
      / (sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n"}) > 0)
      unless ignoring (term) (
        (ragmeter:shape_sums:window{__SELECTOR__, term="n"} and on (namespace, job, pipeline, measure) ragmeter:shape_sums:per_minute{__SELECTOR__, term="n"})
        unless on (namespace, job, pipeline, measure, method) ragmeter:shape_sums:per_minute{__SELECTOR__, term="n"}
      )
  - record: ragmeter:shape:variance
    expr: |-
      clamp_min(ragmeter:shape_sums:window{__SELECTOR__, term="yy"} / ignoring (term) ragmeter:shape_sums:window{__SELECTOR__, term="n"} - ragmeter:shape:mean{__SELECTOR__} ^ 2, 0)
  - record: ragmeter:shape:drop
    expr: |-
      (ragmeter:shape:mean{__SELECTOR__, window!="baseline", measure=~"duplicate_share|dominant_chunk_share"} - ignoring (window) group_left () ragmeter:shape:mean{__SELECTOR__, window="baseline"})
      or abs(ragmeter:shape:mean{__SELECTOR__, window!="baseline"} - ignoring (window) group_left () ragmeter:shape:mean{__SELECTOR__, window="baseline"})
  - record: ragmeter:shape:min_drop
    expr: |-
      0 * sum without (window) (ragmeter:shape:mean{__SELECTOR__, window="baseline", measure="duplicate_share"}) + 0.05
      or 0 * sum without (window) (ragmeter:shape:mean{__SELECTOR__, window="baseline", measure="dominant_chunk_share"}) + 0.1
      or 0.15 * sum without (window) (ragmeter:shape:mean{__SELECTOR__, window="baseline", measure="chunk_count"})
      or 0.2 * sum without (window) (ragmeter:shape:mean{__SELECTOR__, window="baseline", measure="chunk_length"})
      or 0.25 * sqrt(sum without (window) (ragmeter:shape:variance{__SELECTOR__, window="baseline", measure="top_score"})) + 0.005 * abs(sum without (window) (ragmeter:shape:mean{__SELECTOR__, window="baseline", measure="top_score"}))
  - record: ragmeter:shape:stderr
    expr: |-
      sqrt(
        (
          (ragmeter:shape:variance{__SELECTOR__, window!="baseline"} > ignoring (window) group_left () ragmeter:shape:variance{__SELECTOR__, window="baseline"})
          or 0 * ragmeter:shape:variance{__SELECTOR__, window!="baseline"} + ignoring (window) group_left () ragmeter:shape:variance{__SELECTOR__, window="baseline"}
        )
        * (
          1 / (sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n", window!="baseline"}) >= 30)
          + ignoring (window) group_left () 1 / (sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n", window="baseline"}) >= 30)
        )
      )
  - record: ragmeter:shape:noise
    expr: |-
      sum without (part, window) (
        label_replace(
          (1 - 1 / 10080) * last_over_time(ragmeter:shape:noise{__SELECTOR__}[2h]) and ignoring (term, window) ragmeter:shape:min_drop{__SELECTOR__}
          , "part", "past", "", "")
        or label_replace(
          (
            label_replace(sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n", window="15m"}) * (2 * clamp_max((ragmeter:shape:mean{__SELECTOR__, window="15m"} - ignoring (window) group_left () ragmeter:shape:mean{__SELECTOR__, window="baseline"}), 0) ^ 2 - ragmeter:shape:stderr{__SELECTOR__, window="15m"} ^ 2), "term", "rises", "", "")
            or label_replace(sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n", window="15m"}) * (2 * clamp_min((ragmeter:shape:mean{__SELECTOR__, window="15m"} - ignoring (window) group_left () ragmeter:shape:mean{__SELECTOR__, window="baseline"}), 0) ^ 2 - ragmeter:shape:stderr{__SELECTOR__, window="15m"} ^ 2), "term", "falls", "", "")
            or label_replace(sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n", window="15m"}) + 0 * ragmeter:shape:stderr{__SELECTOR__, window="15m"}, "term", "weight", "", "")
          )
          and ignoring (term, window) (max_over_time(ragmeter:shape:state{__SELECTOR__}[15m]) == 0)
          , "part", "new", "", "")
      )
  - record: ragmeter:shape:detectable_drop
    expr: |-
      sqrt(
        (6 * ragmeter:shape:stderr{__SELECTOR__}) ^ 2
        + ignoring (window) group_left () (
          (3.5 * sqrt(clamp_min(min without (term) (ragmeter:shape:noise{__SELECTOR__, term=~"rises|falls"}), 0) / ignoring (term) ragmeter:shape:noise{__SELECTOR__, term="weight"})) ^ 2 + ragmeter:shape:min_drop{__SELECTOR__} ^ 2
          or ragmeter:shape:min_drop{__SELECTOR__} ^ 2
        )
      )
  - record: ragmeter:shape:settled
    expr: |-
      label_replace(changes(ragmeter:shape:state{__SELECTOR__}[8m]) == 0, "window", "5m", "", "")
      or label_replace(changes(ragmeter:shape:state{__SELECTOR__}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:shape:state{__SELECTOR__}[33m]) == 0, "window", "30m", "", "")
      or label_replace(changes(ragmeter:shape:state{__SELECTOR__}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:shape:exceeded
    expr: |-
      (ragmeter:shape:drop{__SELECTOR__} > ragmeter:shape:detectable_drop{__SELECTOR__}) and ragmeter:shape:settled{__SELECTOR__}
  - record: ragmeter:shape:recovered
    expr: |-
      count without (window) (
        (
          ragmeter:shape:drop{__SELECTOR__} + 3 * ragmeter:shape:stderr{__SELECTOR__}
          < ignoring (window) group_left () ((last_over_time(ragmeter:shape:state{__SELECTOR__}[2h]) / 2 > 0.75 * ragmeter:shape:min_drop{__SELECTOR__}) or 0.75 * ragmeter:shape:min_drop{__SELECTOR__})
        )
        and ragmeter:shape:settled{__SELECTOR__}
      )
  - record: ragmeter:shape:lasting
    expr: |-
      (((last_over_time(ragmeter:shape:state{__SELECTOR__}[2h]) > 0) and ragmeter:shape:min_drop{__SELECTOR__}) and ignoring (window) present_over_time(ragmeter:shape:mean{__SELECTOR__, window="5m"}[1d]))
      unless ragmeter:shape:recovered{__SELECTOR__}
  - record: ragmeter:shape:state
    expr: |-
      ragmeter:shape:lasting{__SELECTOR__}
      # What has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:shape:state{__SELECTOR__}[2h]) > 0)
      or max without (window) (ragmeter:shape:exceeded{__SELECTOR__})
      or 0 * ragmeter:shape:min_drop{__SELECTOR__}
  - record: ragmeter:shape:report
    expr: |-
      (
        (
          (
            label_replace((ragmeter:shape:mean{__SELECTOR__, window!="baseline"} - (ragmeter:shape:mean{__SELECTOR__, window!="baseline"} - ignoring (window) group_left () ragmeter:shape:mean{__SELECTOR__, window="baseline"})) and ignoring (window) (ragmeter:shape:state{__SELECTOR__} > 0), "figure", "baseline", "", "")
            or label_replace((ragmeter:shape:mean{__SELECTOR__, window!="baseline"}) and ignoring (window) (ragmeter:shape:state{__SELECTOR__} > 0), "figure", "recent", "", "")
            or label_replace((sum without (term) (ragmeter:shape_sums:window{__SELECTOR__, term="n", window!="baseline"})) and ignoring (window) (ragmeter:shape:state{__SELECTOR__} > 0), "figure", "events", "", "")
          )
          and ignoring (figure) topk by (namespace, job, pipeline, measure) (
            1, (ragmeter:shape:drop{__SELECTOR__} / ragmeter:shape:detectable_drop{__SELECTOR__} > 1) and ignoring (window) (ragmeter:shape:state{__SELECTOR__} > 0)
          )
        )
        or on (namespace, job, pipeline, measure) ragmeter:shape:report{__SELECTOR__}
      )
      and on (namespace, job, pipeline, measure) (ragmeter:shape:state{__SELECTOR__} > 0)
- name: __NAME__.segment_means
  interval: 1m
  rules:
  - record: ragmeter:segment_sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, label, value, metric, method, term) (
        (increase(ragmeter_segment_sums_total{__SELECTOR__}[3m]) and ragmeter_segment_sums_total{__SELECTOR__} offset 3m)
      ) / 3
  - record: ragmeter:segment_sums:window
    expr: |-
      sum_over_time(ragmeter:segment_sums:per_minute{__SELECTOR__}[870s])
    labels:
      window: 15m
  - record: ragmeter:segment_sums:window
    expr: |-
      sum_over_time(ragmeter:segment_sums:per_minute{__SELECTOR__}[3570s])
    labels:
      window: 1h
  - record: ragmeter:segment_sums:window
    expr: |-
      sum_over_time(ragmeter:segment_sums:per_minute{__SELECTOR__}[21570s])
    labels:
      window: 6h
  - record: ragmeter:segment_sums:healthy
    expr: |-
      sum without (window) (
        (
          ragmeter:segment_sums:window{__SELECTOR__, window="15m"} offset 5m
          or label_replace(0 * ragmeter:segment_sums:window{__SELECTOR__, term="n", window="15m"} offset 5m + 900, "term", "seconds", "", "")
        )
        and on (namespace, job, pipeline, label, value, metric, method) (
          (
            (ragmeter:segment_sums:window{__SELECTOR__, term="n", window="15m"} offset 5m > 0)
            unless on (namespace, job, pipeline, label, value, metric, method) present_over_time(ragmeter:segment_sums:healthy{__SELECTOR__, term="n"}[870s])
          )
          unless on (namespace, job, pipeline, label, value, metric, method) (max_over_time(ragmeter:segment:frozen{__SELECTOR__}[23m] offset 20s) > 0)
        )
      )
  - record: ragmeter:segment_sums:window
    expr: |-
      # Frozen during an alarm.
      (
        sum without (window) (last_over_time(ragmeter:segment_sums:window{__SELECTOR__, window="baseline"}[2h]))
        and on (namespace, job, pipeline, label, value, metric, method) (last_over_time(ragmeter:segment:frozen{__SELECTOR__}[2h] offset 20s) > 0)
      )
      # Otherwise the past week, less a gap that grows with the pipeline's age.
      or (
        sum_over_time(ragmeter:segment_sums:healthy{__SELECTOR__}[7d] offset 355m)
        and ignoring (term) present_over_time(
          ragmeter:segment_sums:healthy{__SELECTOR__, term="n"}[7d] offset 715m
        )
      )
      or (
        sum_over_time(ragmeter:segment_sums:healthy{__SELECTOR__}[12h] offset 55m)
        and ignoring (term) present_over_time(
          ragmeter:segment_sums:healthy{__SELECTOR__, term="n"}[12h] offset 100m
        )
      )
      or (
        sum_over_time(ragmeter:segment_sums:healthy{__SELECTOR__}[105m] offset 25m)
        and ignoring (term) present_over_time(
          ragmeter:segment_sums:healthy{__SELECTOR__, term="n"}[105m] offset 55m
        )
      )
      or sum_over_time(ragmeter:segment_sums:healthy{__SELECTOR__}[1h])
    labels:
      window: baseline
  - record: ragmeter:segment:count
    expr: |-
      sum without (term) (ragmeter:segment_sums:window{__SELECTOR__, term="n"} > 0)
      unless ignoring (term) (
        (ragmeter:segment_sums:window{__SELECTOR__, term="n"} and on (namespace, job, pipeline, label, value, metric) ragmeter:segment_sums:per_minute{__SELECTOR__, term="n"})
        unless on (namespace, job, pipeline, label, value, metric, method) ragmeter:segment_sums:per_minute{__SELECTOR__, term="n"}
      )
  - record: ragmeter:segment:mean
    expr: |-
      ragmeter:segment_sums:window{__SELECTOR__, term="y"} / ignoring (term) ragmeter:segment:count{__SELECTOR__}
  - record: ragmeter:segment:variance
    expr: |-
      clamp_min(ragmeter:segment_sums:window{__SELECTOR__, term="yy"} / ignoring (term) ragmeter:segment:count{__SELECTOR__} - ragmeter:segment:mean{__SELECTOR__} ^ 2, 0)
  - record: ragmeter:segment:newcomers
    expr: |-
      (ragmeter:segment:count{__SELECTOR__, window!="baseline", value!="_other"} >= 30)
      unless ignoring (window, term) (ragmeter:segment_sums:window{__SELECTOR__, term="seconds", window="baseline"} >= 14400)
  - record: ragmeter:segment:parts
    expr: |-
      (
        ragmeter:segment_sums:window{__SELECTOR__, window!="baseline"}
        or label_replace(ragmeter:segment:count{__SELECTOR__, window!="baseline"} * ragmeter:segment:mean{__SELECTOR__, window!="baseline"} ^ 2, "term", "between", "", "")
        or label_replace(ragmeter:segment:count{__SELECTOR__, window!="baseline"} ^ 0, "term", "values", "", "")
      )
      and ignoring (value, term) ragmeter:segment:newcomers{__SELECTOR__}
  - record: ragmeter:segment:others
    expr: |-
      (0 - (ragmeter:segment:parts{__SELECTOR__} and ignoring (term) ragmeter:segment:newcomers{__SELECTOR__}))
      + ignoring (value) group_left () sum without (value) (ragmeter:segment:parts{__SELECTOR__})
  - record: ragmeter:segment:others_mean
    expr: |-
      sum without (term) (ragmeter:segment:others{__SELECTOR__, term="y"}) / (sum without (term) (ragmeter:segment:others{__SELECTOR__, term="n"}) >= 30)
  - record: ragmeter:segment:others_variance
    expr: |-
      clamp_min(sum without (term) (ragmeter:segment:others{__SELECTOR__, term="yy"}) / sum without (term) (ragmeter:segment:others{__SELECTOR__, term="n"}) - ragmeter:segment:others_mean{__SELECTOR__} ^ 2, 0)
  - record: ragmeter:segment:others_spread
    expr: |-
      sqrt(
        clamp_min(
          sum without (term) (ragmeter:segment:others{__SELECTOR__, term="between"}) - sum without (term) (ragmeter:segment:others{__SELECTOR__, term="y"}) ^ 2 / sum without (term) (ragmeter:segment:others{__SELECTOR__, term="n"})
          - 1.25 * ragmeter:segment:others_variance{__SELECTOR__}
          * (sum without (term) (ragmeter:segment:others{__SELECTOR__, term="values"}) - 1 + 2 * sqrt(2 * (sum without (term) (ragmeter:segment:others{__SELECTOR__, term="values"}) - 1))),
          0
        )
        / sum without (term) (ragmeter:segment:others{__SELECTOR__, term="n"})
      )
- name: __NAME__.segments
  interval: 1m
  rules:
  - record: ragmeter:segment:fall
    expr: |-
      (0 - ragmeter:segment:mean{__SELECTOR__, window!="baseline"} offset 20s) + ignoring (window) group_left () ragmeter:segment:mean{__SELECTOR__, window="baseline", value!="_other"} offset 20s
  - record: ragmeter:segment:expected
    expr: |-
      label_replace(
        ragmeter:segment:mean{__SELECTOR__, window!="baseline"} offset 20s + ragmeter:segment:fall{__SELECTOR__} - ignoring (value) group_left () clamp_min(
          sum without (value) (ragmeter:segment:fall{__SELECTOR__} * ragmeter:segment:count{__SELECTOR__, window!="baseline"} offset 20s) / sum without (value) (ragmeter:segment:count{__SELECTOR__, window!="baseline"} offset 20s and ragmeter:segment:fall{__SELECTOR__}), 0
        )
        , "against", "past", "", "")
      or label_replace(ragmeter:segment:others_mean{__SELECTOR__, window!="baseline"} offset 20s
        , "against", "others", "", "")
  - record: ragmeter:segment:drop
    expr: |-
      ragmeter:segment:expected{__SELECTOR__} - ignoring (against) group_left () ragmeter:segment:mean{__SELECTOR__, window!="baseline"} offset 20s
  - record: ragmeter:segment:min_drop
    expr: |-
      __MIN_DROP__ * (
        0.15 * max without (window) (clamp_max(ragmeter:segment:expected{__SELECTOR__, metric=~"lexical_context_relevance"} / 0.25, 1))
        or 0.3 * max without (window) (clamp_max(ragmeter:segment:expected{__SELECTOR__, metric=~"overlap_context_utilization|reranker_context_relevance"} / 0.25, 1))
        or max without (window) (clamp_max(ragmeter:segment:expected{__SELECTOR__} / 0.25, 1))
      )
  - record: ragmeter:segment:stderr
    expr: |-
      sqrt(
        (
          label_replace(
            (
              (ragmeter:segment:variance{__SELECTOR__, window!="baseline"} offset 20s > ignoring (window) group_left () ragmeter:segment:variance{__SELECTOR__, window="baseline", value!="_other"} offset 20s)
              or 0 * ragmeter:segment:variance{__SELECTOR__, window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:segment:variance{__SELECTOR__, window="baseline", value!="_other"} offset 20s
            )
            * (1 / (ragmeter:segment:count{__SELECTOR__, window!="baseline"} offset 20s >= 30) + ignoring (window) group_left () 1 / (ragmeter:segment:count{__SELECTOR__, window="baseline", value!="_other"} offset 20s >= 30))
            , "against", "past", "", "")
          or label_replace(
            (
              (ragmeter:segment:variance{__SELECTOR__, window!="baseline"} offset 20s >  ragmeter:segment:others_variance{__SELECTOR__, window!="baseline"} offset 20s)
              or 0 * ragmeter:segment:variance{__SELECTOR__, window!="baseline"} offset 20s +  ragmeter:segment:others_variance{__SELECTOR__, window!="baseline"} offset 20s
            )
            * (1 / (ragmeter:segment:count{__SELECTOR__, window!="baseline"} offset 20s >= 30) + 1 / sum without (term) (ragmeter:segment:others{__SELECTOR__, term="n"} offset 20s))
            , "against", "others", "", "")
        )
        * on (namespace, job, pipeline, metric) group_left () (
          max by (namespace, job, pipeline, metric) (ragmeter:drift:inflation{__SELECTOR__, measure="score"} offset 20s)
          or 1.25 * group by (namespace, job, pipeline, metric) (ragmeter:segment:min_drop{__SELECTOR__})
        )
      )
  - record: ragmeter:segment:noise
    expr: |-
      sum without (part, window) (
        label_replace(
          (1 - 1 / 10080) * last_over_time(ragmeter:segment:noise{__SELECTOR__}[2h]) and ignoring (term, window) ragmeter:segment:mean{__SELECTOR__, window="baseline", value!="_other"} offset 20s
          , "part", "past", "", "")
        or label_replace(
          (
            label_replace(ragmeter:segment:count{__SELECTOR__, window="15m"} offset 20s * (2 * clamp_max(sum without (against) (ragmeter:segment:drop{__SELECTOR__, against="past", window="15m"}), 0) ^ 2 - sum without (against) (ragmeter:segment:stderr{__SELECTOR__, against="past", window="15m"}) ^ 2), "term", "rises", "", "")
            or label_replace(ragmeter:segment:count{__SELECTOR__, window="15m"} offset 20s * (2 * clamp_min(sum without (against) (ragmeter:segment:drop{__SELECTOR__, against="past", window="15m"}), 0) ^ 2 - sum without (against) (ragmeter:segment:stderr{__SELECTOR__, against="past", window="15m"}) ^ 2), "term", "falls", "", "")
            or label_replace(ragmeter:segment:count{__SELECTOR__, window="15m"} offset 20s + 0 * sum without (against) (ragmeter:segment:stderr{__SELECTOR__, against="past", window="15m"}), "term", "weight", "", "")
          )
          and ignoring (term, window) (max_over_time(ragmeter:segment:frozen{__SELECTOR__}[15m]) == 0)
          , "part", "new", "", "")
      )
  - record: ragmeter:segment:detectable_drop
    expr: |-
      sqrt(
        (
          ragmeter:segment:stderr{__SELECTOR__, against="past"} ^ 2 * on (namespace, job, pipeline) group_left () (18.49 + 2 * ln(count by (namespace, job, pipeline) (count by (namespace, job, pipeline, label, value) (ragmeter:segment:stderr{__SELECTOR__, against="past"}))))
          + ignoring (against, window) group_left () (
            (3.5 * sqrt(clamp_min(min without (term) (ragmeter:segment:noise{__SELECTOR__, term=~"rises|falls"}), 0) / ignoring (term) ragmeter:segment:noise{__SELECTOR__, term="weight"})) ^ 2
            or 0 * sum without (window) (ragmeter:segment:mean{__SELECTOR__, window="baseline", value!="_other"} offset 20s)
          )
          or ragmeter:segment:stderr{__SELECTOR__, against="others"} ^ 2 * on (namespace, job, pipeline) group_left () (14.44 + 2 * ln(count by (namespace, job, pipeline) (count by (namespace, job, pipeline, label, value) (ragmeter:segment:stderr{__SELECTOR__, against="others"}))))
          + ignoring (against) group_left () (3.5 * ragmeter:segment:others_spread{__SELECTOR__, window!="baseline"} offset 20s) ^ 2
        )
        + ignoring (window) group_left () ragmeter:segment:min_drop{__SELECTOR__} ^ 2
      )
  - record: ragmeter:segment:settled
    expr: |-
      label_replace(changes(ragmeter:segment:state{__SELECTOR__}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:segment:state{__SELECTOR__}[63m]) == 0, "window", "1h", "", "")
      or label_replace(changes(ragmeter:segment:state{__SELECTOR__}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:segment:exceeded
    expr: |-
      (ragmeter:segment:drop{__SELECTOR__} > ragmeter:segment:detectable_drop{__SELECTOR__}) and ragmeter:segment:settled{__SELECTOR__}
  - record: ragmeter:segment:confirmed
    expr: |-
      (ragmeter:segment:exceeded{__SELECTOR__, metric=~"lexical_context_relevance"} unless on (namespace, job, pipeline, label, value, against, window) ragmeter:segment:detectable_drop{__SELECTOR__, metric=~"reranker_context_relevance"})
      or ragmeter:segment:exceeded{__SELECTOR__, metric=~"lexical_context_relevance"} <= on (namespace, job, pipeline, label, value, against, window) group_left () max by (namespace, job, pipeline, label, value, against, window) (ragmeter:segment:drop{__SELECTOR__, metric=~"reranker_context_relevance"} > 0.6 * ragmeter:segment:detectable_drop{__SELECTOR__, metric=~"reranker_context_relevance"})
  - record: ragmeter:segment:recovered
    expr: |-
      count without (window) (
        (
          ragmeter:segment:drop{__SELECTOR__} + 2 * ragmeter:segment:stderr{__SELECTOR__}
          < ignoring (window) group_left () ((last_over_time(ragmeter:segment:state{__SELECTOR__}[2h]) / 2 > 0.75 * ragmeter:segment:min_drop{__SELECTOR__}) or 0.75 * ragmeter:segment:min_drop{__SELECTOR__})
        )
        and ragmeter:segment:settled{__SELECTOR__}
      )
  - record: ragmeter:segment:lasting
    expr: |-
      (((last_over_time(ragmeter:segment:state{__SELECTOR__}[2h]) > 0) and ragmeter:segment:min_drop{__SELECTOR__}) and ignoring (window) (ragmeter:segment:min_drop{__SELECTOR__} and ignoring (against, window) ragmeter:segment:count{__SELECTOR__, window="1h"} offset 20s))
      unless ragmeter:segment:recovered{__SELECTOR__}
  - record: ragmeter:segment:state
    expr: |-
      ragmeter:segment:lasting{__SELECTOR__}
      # What has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:segment:state{__SELECTOR__}[2h]) > 0)
      or max without (window) ((ragmeter:segment:exceeded{__SELECTOR__} unless ragmeter:segment:exceeded{__SELECTOR__, metric=~"lexical_context_relevance"}) or ragmeter:segment:confirmed{__SELECTOR__})
      or 0 * ragmeter:segment:min_drop{__SELECTOR__}
  - record: ragmeter:segment:frozen
    expr: |-
      (0 * max without (against) (ragmeter:segment:state{__SELECTOR__}) + 1 and on (namespace, job, pipeline, label, value) (ragmeter:segment:state{__SELECTOR__} > 0))
      or 0 * max without (against) (ragmeter:segment:state{__SELECTOR__})
  - record: ragmeter:segment:report
    expr: |-
      (
        (
          (
            label_replace((ragmeter:segment:expected{__SELECTOR__}) and ignoring (window) (ragmeter:segment:state{__SELECTOR__} > 0), "figure", "baseline", "", "")
            or label_replace((ragmeter:segment:expected{__SELECTOR__} - ragmeter:segment:drop{__SELECTOR__}) and ignoring (window) (ragmeter:segment:state{__SELECTOR__} > 0), "figure", "recent", "", "")
            or label_replace((0 * ragmeter:segment:expected{__SELECTOR__} + ignoring (against) group_left () ragmeter:segment:count{__SELECTOR__, window!="baseline"} offset 20s) and ignoring (window) (ragmeter:segment:state{__SELECTOR__} > 0), "figure", "events", "", "")
          )
          and ignoring (figure) topk by (namespace, job, pipeline, label, value) (
            1, (ragmeter:segment:drop{__SELECTOR__} / ragmeter:segment:detectable_drop{__SELECTOR__} > 1) and ignoring (window) (ragmeter:segment:state{__SELECTOR__} > 0)
          )
        )
        or on (namespace, job, pipeline, label, value) ragmeter:segment:report{__SELECTOR__}
      )
      and on (namespace, job, pipeline, label, value) (ragmeter:segment:state{__SELECTOR__} > 0)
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
      sum without (kind) (ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 7d)
      or (ragmeter:events:usual{__SELECTOR__} and ignoring (kind) (ragmeter:events:recent{__SELECTOR__, kind="read"} == 0))
      or sum without (kind) (
        min_over_time(ragmeter:events:recent{__SELECTOR__, kind="timely"}[1d] offset 20m)
        and ragmeter:events:recent{__SELECTOR__, kind="timely"} offset 1460m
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
      quantile_over_time(0.1, ragmeter:metric_share:healthy{__SELECTOR__}[7d])
      and count_over_time(ragmeter:metric_share:healthy{__SELECTOR__}[7d]) >= 4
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
      (ragmeter:metric_share:recent{__SELECTOR__} unless ragmeter:metric_share:fallen{__SELECTOR__})
      unless present_over_time(ragmeter:metric_share:healthy{__SELECTOR__}[870s])
