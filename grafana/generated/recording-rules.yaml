# Written by `ragmeter rules`. Edits here are lost when it runs again.
groups:
- name: ragmeter.scores
  interval: 1m
  rules:
  - record: ragmeter:sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, metric, measure, method, term) (
        (increase(ragmeter_distinct_sums_total{job="ragmeter"}[3m]) and ragmeter_distinct_sums_total{job="ragmeter"} offset 3m)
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
        (
          ragmeter:sums:window{job="ragmeter", window="15m"} offset 5m
          or label_replace(0 * ragmeter:sums:window{job="ragmeter", term="n", window="15m"} offset 5m + 900, "term", "seconds", "", "")
        )
        and on (namespace, job, pipeline, metric, measure, method) (
          (
            (ragmeter:sums:window{job="ragmeter", term="n", window="15m"} offset 5m > 0)
            unless on (namespace, job, pipeline, metric, measure, method) present_over_time(ragmeter:sums:healthy{job="ragmeter", term="n"}[870s])
          )
          unless on (namespace, job, pipeline, metric, measure, method) (max_over_time(ragmeter:drift:frozen{job="ragmeter"}[23m] offset 20s) > 0)
        )
      )
  - record: ragmeter:sums:window
    expr: |-
      # Frozen during an alarm.
      (
        sum without (window) (last_over_time(ragmeter:sums:window{job="ragmeter", window="baseline"}[2h]))
        and on (namespace, job, pipeline, metric, measure, method) (last_over_time(ragmeter:drift:frozen{job="ragmeter"}[2h] offset 20s) > 0)
      )
      # Otherwise the past week, less a gap that grows with the pipeline's age.
      or (
        sum_over_time(ragmeter:sums:healthy{job="ragmeter"}[7d] offset 355m)
        and ignoring (term) present_over_time(
          ragmeter:sums:healthy{job="ragmeter", term="n"}[7d] offset 715m
        )
      )
      or (
        sum_over_time(ragmeter:sums:healthy{job="ragmeter"}[12h] offset 55m)
        and ignoring (term) present_over_time(
          ragmeter:sums:healthy{job="ragmeter", term="n"}[12h] offset 100m
        )
      )
      or (
        sum_over_time(ragmeter:sums:healthy{job="ragmeter"}[105m] offset 25m)
        and ignoring (term) present_over_time(
          ragmeter:sums:healthy{job="ragmeter", term="n"}[105m] offset 55m
        )
      )
      or sum_over_time(ragmeter:sums:healthy{job="ragmeter"}[1h])
    labels:
      window: baseline
  - record: ragmeter:score:count
    expr: |-
      (
        ragmeter:sums:window{job="ragmeter", term="w"} ^ 2 / ignoring (term) ragmeter:sums:window{job="ragmeter", term="ww"} > 0
        or sum without (term) (ragmeter:sums:window{job="ragmeter", term="n"}) > 0
      )
      unless ignoring (term) (
        (ragmeter:sums:window{job="ragmeter", term="n"} and on (namespace, job, pipeline, metric) ragmeter:sums:per_minute{job="ragmeter", term="n"})
        unless on (namespace, job, pipeline, metric, measure, method) ragmeter:sums:per_minute{job="ragmeter", term="n"}
      )
  - record: ragmeter:sums:mean
    expr: |-
      ragmeter:sums:window{job="ragmeter", term=~"yy?|w[yf]+"}
      / ignoring (term) group_left () (ragmeter:sums:window{job="ragmeter", term="w"} or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n"})
      and ignoring (term) ragmeter:score:count{job="ragmeter"}
  - record: ragmeter:score:filled
    expr: |-
      (1 - ragmeter:sums:window{job="ragmeter", term="empty"} / ignoring (term) ragmeter:sums:window{job="ragmeter", term="eligible"} > 0 and ragmeter:score:count{job="ragmeter"})
      or ragmeter:score:count{job="ragmeter"} ^ 0
  - record: ragmeter:score:covariance
    expr: |-
      label_replace(
        ragmeter:sums:mean{job="ragmeter", term=~"w?yy"}
        - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?y"} * ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?y"}
        , "pair", "yy", "", "")
      or label_replace(
        ragmeter:sums:mean{job="ragmeter", term=~"w?yf"}
        - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?y"} * ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?f"}
        , "pair", "yf", "", "")
      or label_replace(
        ragmeter:sums:mean{job="ragmeter", term=~"w?ff"}
        - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?f"} * ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"w?f"}
        , "pair", "ff", "", "")
  - record: ragmeter:score:lambda
    expr: |-
      avg without (window) (
        clamp(sum without (pair) (ragmeter:score:covariance{job="ragmeter", pair="yf"}) / (sum without (pair) (ragmeter:score:covariance{job="ragmeter", pair="ff"}) > 0.0001), 0, 1)
        and ragmeter:score:count{job="ragmeter", window=~"6h|baseline"} >= 30
      )
  - record: ragmeter:score:estimate
    expr: |-
      clamp(
        ragmeter:sums:mean{job="ragmeter", term=~"wy"} + ignoring (term) (
          ragmeter:sums:window{job="ragmeter", term="f"} / ignoring (term) (ragmeter:sums:window{job="ragmeter", term="eligible"} > 0) / ragmeter:score:filled{job="ragmeter"}
          - ignoring (term) ragmeter:sums:mean{job="ragmeter", term=~"wf"}
        ) * ignoring (window) group_left () ragmeter:score:lambda{job="ragmeter"}
        or sum without (term) (ragmeter:sums:mean{job="ragmeter", term=~"w?y"}),
        0, 1
      )
      * ragmeter:score:filled{job="ragmeter"}
  - record: ragmeter:score:variance
    expr: |-
      clamp_min(
        sum without (pair) (ragmeter:score:covariance{job="ragmeter", pair="yy"}) - (
          (2 * sum without (pair) (ragmeter:score:covariance{job="ragmeter", pair="yf"}) - sum without (pair) (ragmeter:score:covariance{job="ragmeter", pair="ff"}) * ignoring (window) group_left () ragmeter:score:lambda{job="ragmeter"})
          * ignoring (window) group_left () ragmeter:score:lambda{job="ragmeter"}
          * clamp_min(1 - ragmeter:score:count{job="ragmeter"} / ignoring (term) (ragmeter:sums:window{job="ragmeter", term="eligible"} > 0) / ragmeter:score:filled{job="ragmeter"}, 0)
          or 0 * ragmeter:score:count{job="ragmeter"}
        ),
        0
      )
      * ragmeter:score:filled{job="ragmeter"} ^ 2
      # The share of empty retrievals has noise of its own.
      + (ragmeter:score:estimate{job="ragmeter"} ^ 2 * (1 / ragmeter:score:filled{job="ragmeter"} - 1) * ragmeter:score:count{job="ragmeter"} / ignoring (term) (ragmeter:sums:window{job="ragmeter", term="eligible"} > 0) or 0 * ragmeter:score:count{job="ragmeter"})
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
- name: ragmeter.drift
  interval: 1m
  rules:
  - record: ragmeter:baseline:seconds
    expr: |-
      sum without (window, term) (ragmeter:sums:window{job="ragmeter", window="baseline", term="seconds"} offset 20s)
  - record: ragmeter:drift:drop
    expr: |-
      -ragmeter:score:estimate{job="ragmeter", window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:score:estimate{job="ragmeter", window="baseline"} offset 20s
  - record: ragmeter:drift:min_drop
    expr: |-
      0.05 * (
        0.15 * sum without (window) (clamp_max(ragmeter:score:estimate{job="ragmeter", window="baseline", metric=~"lexical_context_relevance"} offset 20s / 0.25, 1))
        or 0.3 * sum without (window) (clamp_max(ragmeter:score:estimate{job="ragmeter", window="baseline", metric=~"overlap_context_utilization|reranker_context_relevance"} offset 20s / 0.25, 1))
        or sum without (window) (clamp_max(ragmeter:score:estimate{job="ragmeter", window="baseline"} offset 20s / 0.25, 1))
      )
  - record: ragmeter:drift:inflation
    expr: |-
      clamp_min(min without (choice) (
          label_replace(
            (ragmeter:drift:noise{job="ragmeter", term="squares"} + ignoring (term) 15 * (1 + 3 / (ragmeter:baseline:seconds{job="ragmeter"} / 900)))
            / ignoring (term) (ragmeter:drift:noise{job="ragmeter", term="minutes"} + 15)
            or (1 + 3 / (ragmeter:baseline:seconds{job="ragmeter"} / 900))
            , "choice", "learned", "", "")
          or label_replace(1.005 * ragmeter:drift:inflation{job="ragmeter"} and (1 + 3 / (ragmeter:baseline:seconds{job="ragmeter"} / 900)), "choice", "most", "", "")
        ), 1)
  - record: ragmeter:drift:stderr
    expr: |-
      sqrt(
        (
          (ragmeter:score:variance{job="ragmeter", window!="baseline"} offset 20s > ignoring (window) group_left () ragmeter:score:variance{job="ragmeter", window="baseline"} offset 20s)
          or 0 * ragmeter:score:variance{job="ragmeter", window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:score:variance{job="ragmeter", window="baseline"} offset 20s
        )
        / (ragmeter:score:count{job="ragmeter", window!="baseline"} offset 20s >= 30) * ignoring (window) group_left () ragmeter:drift:inflation{job="ragmeter"}
      )
  - record: ragmeter:drift:noise
    expr: |-
      sum without (part, window) (
        label_replace(
          (1 - 1 / 10080) * last_over_time(ragmeter:drift:noise{job="ragmeter"}[2h]) and ignoring (term, window) ragmeter:drift:min_drop{job="ragmeter"}
          , "part", "past", "", "")
        or label_replace(
          (
            label_replace(ragmeter:drift:inflation{job="ragmeter"} * clamp_max((
                  (ragmeter:score:estimate{job="ragmeter", window="5m"} offset 20s - ignoring (window) ragmeter:score:estimate{job="ragmeter", window="30m"} offset 20s) ^ 2
                  / ignoring (window) (ragmeter:score:variance{job="ragmeter", window="baseline"} offset 20s > 0.0001)
                  / ignoring (window) (0.85 / (ragmeter:score:count{job="ragmeter", window="5m"} offset 20s >= 2))
                  / ((1 - ragmeter:score:count{job="ragmeter", window="5m"} offset 20s / ignoring (window) ragmeter:score:count{job="ragmeter", window="30m"} offset 20s) > 0.5)
                ) / ragmeter:drift:inflation{job="ragmeter"}, 9), "term", "squares", "", "")
            or label_replace((
                (ragmeter:score:estimate{job="ragmeter", window="5m"} offset 20s - ignoring (window) ragmeter:score:estimate{job="ragmeter", window="30m"} offset 20s) ^ 2
                / ignoring (window) (ragmeter:score:variance{job="ragmeter", window="baseline"} offset 20s > 0.0001)
                / ignoring (window) (0.85 / (ragmeter:score:count{job="ragmeter", window="5m"} offset 20s >= 2))
                / ((1 - ragmeter:score:count{job="ragmeter", window="5m"} offset 20s / ignoring (window) ragmeter:score:count{job="ragmeter", window="30m"} offset 20s) > 0.5)
              ) >= bool 0, "term", "minutes", "", "")
            or label_replace(ragmeter:score:count{job="ragmeter", window="15m"} offset 20s * (2 * clamp_max(ragmeter:drift:drop{job="ragmeter", window="15m"}, 0) ^ 2 - ragmeter:drift:stderr{job="ragmeter", window="15m"} ^ 2), "term", "rises", "", "")
            or label_replace(ragmeter:score:count{job="ragmeter", window="15m"} offset 20s * (2 * clamp_min(ragmeter:drift:drop{job="ragmeter", window="15m"}, 0) ^ 2 - ragmeter:drift:stderr{job="ragmeter", window="15m"} ^ 2), "term", "falls", "", "")
            or label_replace(ragmeter:score:count{job="ragmeter", window="15m"} offset 20s + 0 * ragmeter:drift:stderr{job="ragmeter", window="15m"}, "term", "weight", "", "")
          )
          and ignoring (term, window) (max_over_time(ragmeter:drift:frozen{job="ragmeter"}[33m]) == 0)
          , "part", "new", "", "")
      )
  - record: ragmeter:drift:swing
    expr: |-
      sqrt(clamp_min(min without (term) (ragmeter:drift:noise{job="ragmeter", term=~"rises|falls"}), 0) / ignoring (term) ragmeter:drift:noise{job="ragmeter", term="weight"})
      or 0 * ragmeter:drift:min_drop{job="ragmeter"}
  - record: ragmeter:drift:detectable_drop
    expr: |-
      sqrt(
        (4.2 * ragmeter:drift:stderr{job="ragmeter"}) ^ 2
        * (1 + ragmeter:score:count{job="ragmeter", window!="baseline"} offset 20s / ignoring (window) group_left () (ragmeter:score:count{job="ragmeter", window="baseline"} offset 20s >= 30))
        + ignoring (window) group_left () ((3.5 * ragmeter:drift:swing{job="ragmeter"}) ^ 2 + ragmeter:drift:min_drop{job="ragmeter"} ^ 2)
      )
      * ignoring (window) group_left () (
        0 * ragmeter:drift:min_drop{job="ragmeter", metric=~"lexical_context_relevance"} + 1.25
        or 0 * ragmeter:drift:min_drop{job="ragmeter"} + 1
      )
  - record: ragmeter:drift:unchecked
    expr: |-
      group without (window) (
        ((sum without (term) (ragmeter:sums:window{job="ragmeter", term="w", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s) >= 30) unless (sum without (term) (ragmeter:sums:window{job="ragmeter", term="w", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n", window=~"1h|6h", metric=~"lexical_context_relevance"} offset 20s) <= on (namespace, job, pipeline, window) group_left () 2 * max by (namespace, job, pipeline, window) (sum without (term) (ragmeter:sums:window{job="ragmeter", term="w", window=~"1h|6h", metric=~"reranker_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n", window=~"1h|6h", metric=~"reranker_context_relevance"} offset 20s))))
        or ((sum without (term) (ragmeter:sums:window{job="ragmeter", term="w", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s) >= 30) unless (sum without (term) (ragmeter:sums:window{job="ragmeter", term="w", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n", window=~"1h|6h", metric=~"context_utilization|overlap_context_utilization|user_feedback"} offset 20s) <= on (namespace, job, pipeline, window) group_left () 2 * max by (namespace, job, pipeline, window) (sum without (term) (ragmeter:sums:window{job="ragmeter", term="w", window=~"1h|6h", metric=~"context_relevance|lexical_context_relevance|reranker_context_relevance"} offset 20s or ignoring (term) ragmeter:sums:window{job="ragmeter", term="n", window=~"1h|6h", metric=~"context_relevance|lexical_context_relevance|reranker_context_relevance"} offset 20s))))
      )
      # A quiet night changes nothing.
      or (
        (ragmeter:drift:unchecked{job="ragmeter"} and ragmeter:drift:min_drop{job="ragmeter"})
        unless ignoring (window, term) (ragmeter:sums:window{job="ragmeter", window="6h", term="n"} offset 20s >= 30)
      )
  - record: ragmeter:drift:settled
    expr: |-
      label_replace(changes(ragmeter:drift:state{job="ragmeter"}[8m]) == 0, "window", "5m", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[33m]) == 0, "window", "30m", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[63m]) == 0, "window", "1h", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[123m]) == 0, "window", "2h", "", "")
      or label_replace(changes(ragmeter:drift:state{job="ragmeter"}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:drift:exceeded
    expr: |-
      (ragmeter:drift:drop{job="ragmeter"} > ragmeter:drift:detectable_drop{job="ragmeter"}) and ragmeter:drift:settled{job="ragmeter"}
  - record: ragmeter:drift:confirmed
    expr: |-
      (
        ragmeter:drift:exceeded{job="ragmeter", measure="score", metric=~"lexical_context_relevance"}
        <= on (namespace, job, pipeline, window) group_left () max by (namespace, job, pipeline, window) (ragmeter:drift:drop{job="ragmeter", measure="score", metric=~"reranker_context_relevance"} > 0.6 * ragmeter:drift:detectable_drop{job="ragmeter", measure="score", metric=~"reranker_context_relevance"})
      )
      unless on (namespace, job, pipeline) present_over_time(ragmeter:drift:exceeded{job="ragmeter", metric=~"lexical_context_relevance"}[1d] offset 1h)
  - record: ragmeter:drift:recovered
    expr: |-
      count without (window) (
        (
          -ragmeter:score:estimate{job="ragmeter", window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:score:lower95{job="ragmeter", window="baseline"} offset 20s + 3.5 * ragmeter:drift:stderr{job="ragmeter"}
          < ignoring (window) group_left () ((last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) / 2 > 0.75 * ragmeter:drift:min_drop{job="ragmeter"}) or 0.75 * ragmeter:drift:min_drop{job="ragmeter"})
        )
        and ragmeter:drift:settled{job="ragmeter"}
      )
  - record: ragmeter:drift:lasting
    expr: |-
      (((last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) > 0) and ragmeter:drift:min_drop{job="ragmeter"}) and ignoring (window) present_over_time(ragmeter:score:count{job="ragmeter", window="5m"}[1d] offset 20s))
      unless ragmeter:drift:recovered{job="ragmeter"}
  - record: ragmeter:drift:state
    expr: |-
      ragmeter:drift:lasting{job="ragmeter"}
      # What has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:drift:state{job="ragmeter"}[2h]) > 0)
      or max without (window) (
        (ragmeter:drift:exceeded{job="ragmeter"} unless (ragmeter:drift:exceeded{job="ragmeter", metric=~"lexical_context_relevance"} unless ignoring (window) ragmeter:drift:unchecked{job="ragmeter"}))
        or ragmeter:drift:confirmed{job="ragmeter"}
      )
      or 0 * ragmeter:drift:min_drop{job="ragmeter"}
  - record: ragmeter:drift:retrieval
    expr: |-
      count by (namespace, job, pipeline) (
        (ragmeter:drift:state{job="ragmeter", metric!~"context_utilization|overlap_context_utilization|user_feedback"} > 0)
        or ((ragmeter:drift:state{job="ragmeter"} > 0) and ragmeter:drift:unchecked{job="ragmeter"})
      )
      or 0 * count by (namespace, job, pipeline) (ragmeter:drift:state{job="ragmeter"})
  - record: ragmeter:drift:answers
    expr: |-
      count by (namespace, job, pipeline) (ragmeter:drift:state{job="ragmeter"} > 0)
      unless on (namespace, job, pipeline) (ragmeter:drift:retrieval{job="ragmeter"} > 0)
  - record: ragmeter:drift:frozen
    expr: |-
      ((0 * ragmeter:drift:state{job="ragmeter"} + 1) and on (namespace, job, pipeline) (ragmeter:drift:retrieval{job="ragmeter"} > 0))
      or ragmeter:drift:state{job="ragmeter"} > bool 0
  - record: ragmeter:drift:report
    expr: |-
      (
        (
          (
            label_replace((ragmeter:score:estimate{job="ragmeter", window!="baseline"} offset 20s + ragmeter:drift:drop{job="ragmeter"}) and ignoring (window) (ragmeter:drift:state{job="ragmeter"} > 0), "figure", "baseline", "", "")
            or label_replace((ragmeter:score:estimate{job="ragmeter", window!="baseline"} offset 20s) and ignoring (window) (ragmeter:drift:state{job="ragmeter"} > 0), "figure", "recent", "", "")
            or label_replace((sum without (term) (ragmeter:sums:window{job="ragmeter", term="n"} offset 20s)) and ignoring (window) (ragmeter:drift:state{job="ragmeter"} > 0), "figure", "events", "", "")
          )
          and ignoring (figure) topk by (namespace, job, pipeline) (
            1, (ragmeter:drift:drop{job="ragmeter"} / ragmeter:drift:detectable_drop{job="ragmeter"} > 1) and ignoring (window) ((
                (ragmeter:drift:state{job="ragmeter", metric!~"context_utilization|overlap_context_utilization|user_feedback"} > 0)
                or ((ragmeter:drift:state{job="ragmeter"} > 0) and ragmeter:drift:unchecked{job="ragmeter"})
              ) or on (namespace, job, pipeline) (ragmeter:drift:state{job="ragmeter"} > 0))
          )
        )
        or on (namespace, job, pipeline) ragmeter:drift:report{job="ragmeter"}
      )
      and on (namespace, job, pipeline) ((
          (ragmeter:drift:state{job="ragmeter", metric!~"context_utilization|overlap_context_utilization|user_feedback"} > 0)
          or ((ragmeter:drift:state{job="ragmeter"} > 0) and ragmeter:drift:unchecked{job="ragmeter"})
        ) or on (namespace, job, pipeline) (ragmeter:drift:state{job="ragmeter"} > 0))
  - record: ragmeter:drift:change
    expr: |-
      max by (namespace, job, pipeline, metric) (
        (0 - ragmeter:drift:drop{job="ragmeter", measure="score"})
        and on (namespace, job, pipeline, window) ragmeter:drift:report{job="ragmeter"}
      )
- name: ragmeter.floor
  interval: 1m
  rules:
  - record: ragmeter:floor:report
    expr: |-
      (
        label_replace(ragmeter:score:estimate{job="ragmeter", measure="score", window=~"30m|6h"} offset 20s, "figure", "recent", "", "")
        or label_replace(sum without (term) (ragmeter:sums:window{job="ragmeter", term="n"} offset 20s), "figure", "events", "", "")
      )
      and ignoring (figure) bottomk by (namespace, job, pipeline, metric) (
        1,
        ragmeter:score:estimate{job="ragmeter", measure="score", window=~"30m|6h"} offset 20s + 4 / 1.96 * ragmeter:score:margin95{job="ragmeter", measure="score", window=~"30m|6h"} offset 20s
        < on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{job="ragmeter", kind="floor"})
        and ragmeter:score:count{job="ragmeter", measure="score", window=~"30m|6h"} offset 20s >= 30
      )
      # The long window would go on for hours after a fix.
      unless on (namespace, job, pipeline, metric, measure, method) ragmeter:score:lower95{job="ragmeter", measure="score", window=~"30m"} offset 20s
      > on (namespace, job, pipeline, metric) group_left () max by (namespace, job, pipeline, metric) (ragmeter_score_threshold{job="ragmeter", kind="floor"})
- name: ragmeter.shape
  interval: 1m
  rules:
  - record: ragmeter:shape_sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, measure, method, term) (
        (increase(ragmeter_shape_sums_total{job="ragmeter"}[3m]) and ragmeter_shape_sums_total{job="ragmeter"} offset 3m)
      ) / 3
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{job="ragmeter"}[270s])
    labels:
      window: 5m
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{job="ragmeter"}[870s])
    labels:
      window: 15m
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{job="ragmeter"}[1770s])
    labels:
      window: 30m
  - record: ragmeter:shape_sums:window
    expr: |-
      sum_over_time(ragmeter:shape_sums:per_minute{job="ragmeter"}[21570s])
    labels:
      window: 6h
  - record: ragmeter:shape_sums:healthy
    expr: |-
      sum without (window) (
        (
          ragmeter:shape_sums:window{job="ragmeter", window="15m"} offset 5m
          or label_replace(0 * ragmeter:shape_sums:window{job="ragmeter", term="n", window="15m"} offset 5m + 900, "term", "seconds", "", "")
        )
        and on (namespace, job, pipeline, measure, method) (
          (
            (ragmeter:shape_sums:window{job="ragmeter", term="n", window="15m"} offset 5m > 0)
            unless on (namespace, job, pipeline, measure, method) present_over_time(ragmeter:shape_sums:healthy{job="ragmeter", term="n"}[870s])
          )
          unless on (namespace, job, pipeline, measure, method) (max_over_time(ragmeter:shape:state{job="ragmeter"}[23m]) > 0)
        )
      )
  - record: ragmeter:shape_sums:window
    expr: |-
      # Frozen during an alarm.
      (
        sum without (window) (last_over_time(ragmeter:shape_sums:window{job="ragmeter", window="baseline"}[2h]))
        and on (namespace, job, pipeline, measure, method) (last_over_time(ragmeter:shape:state{job="ragmeter"}[2h]) > 0)
      )
      # Otherwise the past week, less a gap that grows with the pipeline's age.
      or (
        sum_over_time(ragmeter:shape_sums:healthy{job="ragmeter"}[7d] offset 355m)
        and ignoring (term) present_over_time(
          ragmeter:shape_sums:healthy{job="ragmeter", term="n"}[7d] offset 715m
        )
      )
      or (
        sum_over_time(ragmeter:shape_sums:healthy{job="ragmeter"}[12h] offset 55m)
        and ignoring (term) present_over_time(
          ragmeter:shape_sums:healthy{job="ragmeter", term="n"}[12h] offset 100m
        )
      )
      or (
        sum_over_time(ragmeter:shape_sums:healthy{job="ragmeter"}[105m] offset 25m)
        and ignoring (term) present_over_time(
          ragmeter:shape_sums:healthy{job="ragmeter", term="n"}[105m] offset 55m
        )
      )
      or sum_over_time(ragmeter:shape_sums:healthy{job="ragmeter"}[1h])
    labels:
      window: baseline
  - record: ragmeter:shape:mean
    expr: |-
      (
        ragmeter:shape_sums:window{job="ragmeter", term="y"} - ignoring (term) ragmeter:shape_sums:window{job="ragmeter", term="y_negative"}
        or sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="y"})
      )
      / (sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n"}) > 0)
      unless ignoring (term) (
        (ragmeter:shape_sums:window{job="ragmeter", term="n"} and on (namespace, job, pipeline, measure) ragmeter:shape_sums:per_minute{job="ragmeter", term="n"})
        unless on (namespace, job, pipeline, measure, method) ragmeter:shape_sums:per_minute{job="ragmeter", term="n"}
      )
  - record: ragmeter:shape:variance
    expr: |-
      clamp_min(ragmeter:shape_sums:window{job="ragmeter", term="yy"} / ignoring (term) ragmeter:shape_sums:window{job="ragmeter", term="n"} - ragmeter:shape:mean{job="ragmeter"} ^ 2, 0)
  - record: ragmeter:shape:drop
    expr: |-
      (ragmeter:shape:mean{job="ragmeter", window!="baseline", measure=~"duplicate_share|dominant_chunk_share"} - ignoring (window) group_left () ragmeter:shape:mean{job="ragmeter", window="baseline"})
      or abs(ragmeter:shape:mean{job="ragmeter", window!="baseline"} - ignoring (window) group_left () ragmeter:shape:mean{job="ragmeter", window="baseline"})
  - record: ragmeter:shape:min_drop
    expr: |-
      0 * sum without (window) (ragmeter:shape:mean{job="ragmeter", window="baseline", measure="duplicate_share"}) + 0.05
      or 0 * sum without (window) (ragmeter:shape:mean{job="ragmeter", window="baseline", measure="dominant_chunk_share"}) + 0.1
      or 0.15 * sum without (window) (ragmeter:shape:mean{job="ragmeter", window="baseline", measure="chunk_count"})
      or 0.2 * sum without (window) (ragmeter:shape:mean{job="ragmeter", window="baseline", measure="chunk_length"})
      or 0.25 * sqrt(sum without (window) (ragmeter:shape:variance{job="ragmeter", window="baseline", measure="top_score"})) + 0.005 * abs(sum without (window) (ragmeter:shape:mean{job="ragmeter", window="baseline", measure="top_score"}))
  - record: ragmeter:shape:stderr
    expr: |-
      sqrt(
        (
          (ragmeter:shape:variance{job="ragmeter", window!="baseline"} > ignoring (window) group_left () ragmeter:shape:variance{job="ragmeter", window="baseline"})
          or 0 * ragmeter:shape:variance{job="ragmeter", window!="baseline"} + ignoring (window) group_left () ragmeter:shape:variance{job="ragmeter", window="baseline"}
        )
        * (
          1 / (sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n", window!="baseline"}) >= 30)
          + ignoring (window) group_left () 1 / (sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n", window="baseline"}) >= 30)
        )
      )
  - record: ragmeter:shape:noise
    expr: |-
      sum without (part, window) (
        label_replace(
          (1 - 1 / 10080) * last_over_time(ragmeter:shape:noise{job="ragmeter"}[2h]) and ignoring (term, window) ragmeter:shape:min_drop{job="ragmeter"}
          , "part", "past", "", "")
        or label_replace(
          (
            label_replace(sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n", window="15m"}) * (2 * clamp_max((ragmeter:shape:mean{job="ragmeter", window="15m"} - ignoring (window) group_left () ragmeter:shape:mean{job="ragmeter", window="baseline"}), 0) ^ 2 - ragmeter:shape:stderr{job="ragmeter", window="15m"} ^ 2), "term", "rises", "", "")
            or label_replace(sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n", window="15m"}) * (2 * clamp_min((ragmeter:shape:mean{job="ragmeter", window="15m"} - ignoring (window) group_left () ragmeter:shape:mean{job="ragmeter", window="baseline"}), 0) ^ 2 - ragmeter:shape:stderr{job="ragmeter", window="15m"} ^ 2), "term", "falls", "", "")
            or label_replace(sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n", window="15m"}) + 0 * ragmeter:shape:stderr{job="ragmeter", window="15m"}, "term", "weight", "", "")
          )
          and ignoring (term, window) (max_over_time(ragmeter:shape:state{job="ragmeter"}[15m]) == 0)
          , "part", "new", "", "")
      )
  - record: ragmeter:shape:detectable_drop
    expr: |-
      sqrt(
        (6 * ragmeter:shape:stderr{job="ragmeter"}) ^ 2
        + ignoring (window) group_left () (
          (3.5 * sqrt(clamp_min(min without (term) (ragmeter:shape:noise{job="ragmeter", term=~"rises|falls"}), 0) / ignoring (term) ragmeter:shape:noise{job="ragmeter", term="weight"})) ^ 2 + ragmeter:shape:min_drop{job="ragmeter"} ^ 2
          or ragmeter:shape:min_drop{job="ragmeter"} ^ 2
        )
      )
  - record: ragmeter:shape:settled
    expr: |-
      label_replace(changes(ragmeter:shape:state{job="ragmeter"}[8m]) == 0, "window", "5m", "", "")
      or label_replace(changes(ragmeter:shape:state{job="ragmeter"}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:shape:state{job="ragmeter"}[33m]) == 0, "window", "30m", "", "")
      or label_replace(changes(ragmeter:shape:state{job="ragmeter"}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:shape:exceeded
    expr: |-
      (ragmeter:shape:drop{job="ragmeter"} > ragmeter:shape:detectable_drop{job="ragmeter"}) and ragmeter:shape:settled{job="ragmeter"}
  - record: ragmeter:shape:recovered
    expr: |-
      count without (window) (
        (
          ragmeter:shape:drop{job="ragmeter"} + 3 * ragmeter:shape:stderr{job="ragmeter"}
          < ignoring (window) group_left () ((last_over_time(ragmeter:shape:state{job="ragmeter"}[2h]) / 2 > 0.75 * ragmeter:shape:min_drop{job="ragmeter"}) or 0.75 * ragmeter:shape:min_drop{job="ragmeter"})
        )
        and ragmeter:shape:settled{job="ragmeter"}
      )
  - record: ragmeter:shape:lasting
    expr: |-
      (((last_over_time(ragmeter:shape:state{job="ragmeter"}[2h]) > 0) and ragmeter:shape:min_drop{job="ragmeter"}) and ignoring (window) present_over_time(ragmeter:shape:mean{job="ragmeter", window="5m"}[1d]))
      unless ragmeter:shape:recovered{job="ragmeter"}
  - record: ragmeter:shape:state
    expr: |-
      ragmeter:shape:lasting{job="ragmeter"}
      # What has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:shape:state{job="ragmeter"}[2h]) > 0)
      or max without (window) (ragmeter:shape:exceeded{job="ragmeter"})
      or 0 * ragmeter:shape:min_drop{job="ragmeter"}
  - record: ragmeter:shape:report
    expr: |-
      (
        (
          (
            label_replace((ragmeter:shape:mean{job="ragmeter", window!="baseline"} - (ragmeter:shape:mean{job="ragmeter", window!="baseline"} - ignoring (window) group_left () ragmeter:shape:mean{job="ragmeter", window="baseline"})) and ignoring (window) (ragmeter:shape:state{job="ragmeter"} > 0), "figure", "baseline", "", "")
            or label_replace((ragmeter:shape:mean{job="ragmeter", window!="baseline"}) and ignoring (window) (ragmeter:shape:state{job="ragmeter"} > 0), "figure", "recent", "", "")
            or label_replace((sum without (term) (ragmeter:shape_sums:window{job="ragmeter", term="n", window!="baseline"})) and ignoring (window) (ragmeter:shape:state{job="ragmeter"} > 0), "figure", "events", "", "")
          )
          and ignoring (figure) topk by (namespace, job, pipeline, measure) (
            1, (ragmeter:shape:drop{job="ragmeter"} / ragmeter:shape:detectable_drop{job="ragmeter"} > 1) and ignoring (window) (ragmeter:shape:state{job="ragmeter"} > 0)
          )
        )
        or on (namespace, job, pipeline, measure) ragmeter:shape:report{job="ragmeter"}
      )
      and on (namespace, job, pipeline, measure) (ragmeter:shape:state{job="ragmeter"} > 0)
- name: ragmeter.segment_means
  interval: 1m
  rules:
  - record: ragmeter:segment_sums:per_minute
    expr: |-
      sum by (namespace, job, pipeline, label, value, metric, method, term) (
        (increase(ragmeter_segment_sums_total{job="ragmeter"}[3m]) and ragmeter_segment_sums_total{job="ragmeter"} offset 3m)
      ) / 3
  - record: ragmeter:segment_sums:window
    expr: |-
      sum_over_time(ragmeter:segment_sums:per_minute{job="ragmeter"}[870s])
    labels:
      window: 15m
  - record: ragmeter:segment_sums:window
    expr: |-
      sum_over_time(ragmeter:segment_sums:per_minute{job="ragmeter"}[3570s])
    labels:
      window: 1h
  - record: ragmeter:segment_sums:window
    expr: |-
      sum_over_time(ragmeter:segment_sums:per_minute{job="ragmeter"}[21570s])
    labels:
      window: 6h
  - record: ragmeter:segment_sums:healthy
    expr: |-
      sum without (window) (
        (
          ragmeter:segment_sums:window{job="ragmeter", window="15m"} offset 5m
          or label_replace(0 * ragmeter:segment_sums:window{job="ragmeter", term="n", window="15m"} offset 5m + 900, "term", "seconds", "", "")
        )
        and on (namespace, job, pipeline, label, value, metric, method) (
          (
            (ragmeter:segment_sums:window{job="ragmeter", term="n", window="15m"} offset 5m > 0)
            unless on (namespace, job, pipeline, label, value, metric, method) present_over_time(ragmeter:segment_sums:healthy{job="ragmeter", term="n"}[870s])
          )
          unless on (namespace, job, pipeline, label, value, metric, method) (max_over_time(ragmeter:segment:frozen{job="ragmeter"}[23m] offset 20s) > 0)
        )
      )
  - record: ragmeter:segment_sums:window
    expr: |-
      # Frozen during an alarm.
      (
        sum without (window) (last_over_time(ragmeter:segment_sums:window{job="ragmeter", window="baseline"}[2h]))
        and on (namespace, job, pipeline, label, value, metric, method) (last_over_time(ragmeter:segment:frozen{job="ragmeter"}[2h] offset 20s) > 0)
      )
      # Otherwise the past week, less a gap that grows with the pipeline's age.
      or (
        sum_over_time(ragmeter:segment_sums:healthy{job="ragmeter"}[7d] offset 355m)
        and ignoring (term) present_over_time(
          ragmeter:segment_sums:healthy{job="ragmeter", term="n"}[7d] offset 715m
        )
      )
      or (
        sum_over_time(ragmeter:segment_sums:healthy{job="ragmeter"}[12h] offset 55m)
        and ignoring (term) present_over_time(
          ragmeter:segment_sums:healthy{job="ragmeter", term="n"}[12h] offset 100m
        )
      )
      or (
        sum_over_time(ragmeter:segment_sums:healthy{job="ragmeter"}[105m] offset 25m)
        and ignoring (term) present_over_time(
          ragmeter:segment_sums:healthy{job="ragmeter", term="n"}[105m] offset 55m
        )
      )
      or sum_over_time(ragmeter:segment_sums:healthy{job="ragmeter"}[1h])
    labels:
      window: baseline
  - record: ragmeter:segment:count
    expr: |-
      sum without (term) (ragmeter:segment_sums:window{job="ragmeter", term="n"} > 0)
      unless ignoring (term) (
        (ragmeter:segment_sums:window{job="ragmeter", term="n"} and on (namespace, job, pipeline, label, value, metric) ragmeter:segment_sums:per_minute{job="ragmeter", term="n"})
        unless on (namespace, job, pipeline, label, value, metric, method) ragmeter:segment_sums:per_minute{job="ragmeter", term="n"}
      )
  - record: ragmeter:segment:mean
    expr: |-
      ragmeter:segment_sums:window{job="ragmeter", term="y"} / ignoring (term) ragmeter:segment:count{job="ragmeter"}
  - record: ragmeter:segment:variance
    expr: |-
      clamp_min(ragmeter:segment_sums:window{job="ragmeter", term="yy"} / ignoring (term) ragmeter:segment:count{job="ragmeter"} - ragmeter:segment:mean{job="ragmeter"} ^ 2, 0)
  - record: ragmeter:segment:newcomers
    expr: |-
      (ragmeter:segment:count{job="ragmeter", window!="baseline", value!="_other"} >= 30)
      unless ignoring (window, term) (ragmeter:segment_sums:window{job="ragmeter", term="seconds", window="baseline"} >= 14400)
  - record: ragmeter:segment:parts
    expr: |-
      (
        ragmeter:segment_sums:window{job="ragmeter", window!="baseline"}
        or label_replace(ragmeter:segment:count{job="ragmeter", window!="baseline"} * ragmeter:segment:mean{job="ragmeter", window!="baseline"} ^ 2, "term", "between", "", "")
        or label_replace(ragmeter:segment:count{job="ragmeter", window!="baseline"} ^ 0, "term", "values", "", "")
      )
      and ignoring (value, term) ragmeter:segment:newcomers{job="ragmeter"}
  - record: ragmeter:segment:others
    expr: |-
      (0 - (ragmeter:segment:parts{job="ragmeter"} and ignoring (term) ragmeter:segment:newcomers{job="ragmeter"}))
      + ignoring (value) group_left () sum without (value) (ragmeter:segment:parts{job="ragmeter"})
  - record: ragmeter:segment:others_mean
    expr: |-
      sum without (term) (ragmeter:segment:others{job="ragmeter", term="y"}) / (sum without (term) (ragmeter:segment:others{job="ragmeter", term="n"}) >= 30)
  - record: ragmeter:segment:others_variance
    expr: |-
      clamp_min(sum without (term) (ragmeter:segment:others{job="ragmeter", term="yy"}) / sum without (term) (ragmeter:segment:others{job="ragmeter", term="n"}) - ragmeter:segment:others_mean{job="ragmeter"} ^ 2, 0)
  - record: ragmeter:segment:others_spread
    expr: |-
      sqrt(
        clamp_min(
          sum without (term) (ragmeter:segment:others{job="ragmeter", term="between"}) - sum without (term) (ragmeter:segment:others{job="ragmeter", term="y"}) ^ 2 / sum without (term) (ragmeter:segment:others{job="ragmeter", term="n"})
          - 1.25 * ragmeter:segment:others_variance{job="ragmeter"}
          * (sum without (term) (ragmeter:segment:others{job="ragmeter", term="values"}) - 1 + 2 * sqrt(2 * (sum without (term) (ragmeter:segment:others{job="ragmeter", term="values"}) - 1))),
          0
        )
        / sum without (term) (ragmeter:segment:others{job="ragmeter", term="n"})
      )
- name: ragmeter.segments
  interval: 1m
  rules:
  - record: ragmeter:segment:fall
    expr: |-
      (0 - ragmeter:segment:mean{job="ragmeter", window!="baseline"} offset 20s) + ignoring (window) group_left () ragmeter:segment:mean{job="ragmeter", window="baseline", value!="_other"} offset 20s
  - record: ragmeter:segment:expected
    expr: |-
      label_replace(
        ragmeter:segment:mean{job="ragmeter", window!="baseline"} offset 20s + ragmeter:segment:fall{job="ragmeter"} - ignoring (value) group_left () clamp_min(
          sum without (value) (ragmeter:segment:fall{job="ragmeter"} * ragmeter:segment:count{job="ragmeter", window!="baseline"} offset 20s) / sum without (value) (ragmeter:segment:count{job="ragmeter", window!="baseline"} offset 20s and ragmeter:segment:fall{job="ragmeter"}), 0
        )
        , "against", "past", "", "")
      or label_replace(ragmeter:segment:others_mean{job="ragmeter", window!="baseline"} offset 20s
        , "against", "others", "", "")
  - record: ragmeter:segment:drop
    expr: |-
      ragmeter:segment:expected{job="ragmeter"} - ignoring (against) group_left () ragmeter:segment:mean{job="ragmeter", window!="baseline"} offset 20s
  - record: ragmeter:segment:min_drop
    expr: |-
      0.05 * (
        0.15 * max without (window) (clamp_max(ragmeter:segment:expected{job="ragmeter", metric=~"lexical_context_relevance"} / 0.25, 1))
        or 0.3 * max without (window) (clamp_max(ragmeter:segment:expected{job="ragmeter", metric=~"overlap_context_utilization|reranker_context_relevance"} / 0.25, 1))
        or max without (window) (clamp_max(ragmeter:segment:expected{job="ragmeter"} / 0.25, 1))
      )
  - record: ragmeter:segment:stderr
    expr: |-
      sqrt(
        (
          label_replace(
            (
              (ragmeter:segment:variance{job="ragmeter", window!="baseline"} offset 20s > ignoring (window) group_left () ragmeter:segment:variance{job="ragmeter", window="baseline", value!="_other"} offset 20s)
              or 0 * ragmeter:segment:variance{job="ragmeter", window!="baseline"} offset 20s + ignoring (window) group_left () ragmeter:segment:variance{job="ragmeter", window="baseline", value!="_other"} offset 20s
            )
            * (1 / (ragmeter:segment:count{job="ragmeter", window!="baseline"} offset 20s >= 30) + ignoring (window) group_left () 1 / (ragmeter:segment:count{job="ragmeter", window="baseline", value!="_other"} offset 20s >= 30))
            , "against", "past", "", "")
          or label_replace(
            (
              (ragmeter:segment:variance{job="ragmeter", window!="baseline"} offset 20s >  ragmeter:segment:others_variance{job="ragmeter", window!="baseline"} offset 20s)
              or 0 * ragmeter:segment:variance{job="ragmeter", window!="baseline"} offset 20s +  ragmeter:segment:others_variance{job="ragmeter", window!="baseline"} offset 20s
            )
            * (1 / (ragmeter:segment:count{job="ragmeter", window!="baseline"} offset 20s >= 30) + 1 / sum without (term) (ragmeter:segment:others{job="ragmeter", term="n"} offset 20s))
            , "against", "others", "", "")
        )
        * on (namespace, job, pipeline, metric) group_left () (
          max by (namespace, job, pipeline, metric) (ragmeter:drift:inflation{job="ragmeter", measure="score"} offset 20s)
          or 1.25 * group by (namespace, job, pipeline, metric) (ragmeter:segment:min_drop{job="ragmeter"})
        )
      )
  - record: ragmeter:segment:noise
    expr: |-
      sum without (part, window) (
        label_replace(
          (1 - 1 / 10080) * last_over_time(ragmeter:segment:noise{job="ragmeter"}[2h]) and ignoring (term, window) ragmeter:segment:mean{job="ragmeter", window="baseline", value!="_other"} offset 20s
          , "part", "past", "", "")
        or label_replace(
          (
            label_replace(ragmeter:segment:count{job="ragmeter", window="15m"} offset 20s * (2 * clamp_max(sum without (against) (ragmeter:segment:drop{job="ragmeter", against="past", window="15m"}), 0) ^ 2 - sum without (against) (ragmeter:segment:stderr{job="ragmeter", against="past", window="15m"}) ^ 2), "term", "rises", "", "")
            or label_replace(ragmeter:segment:count{job="ragmeter", window="15m"} offset 20s * (2 * clamp_min(sum without (against) (ragmeter:segment:drop{job="ragmeter", against="past", window="15m"}), 0) ^ 2 - sum without (against) (ragmeter:segment:stderr{job="ragmeter", against="past", window="15m"}) ^ 2), "term", "falls", "", "")
            or label_replace(ragmeter:segment:count{job="ragmeter", window="15m"} offset 20s + 0 * sum without (against) (ragmeter:segment:stderr{job="ragmeter", against="past", window="15m"}), "term", "weight", "", "")
          )
          and ignoring (term, window) (max_over_time(ragmeter:segment:frozen{job="ragmeter"}[15m]) == 0)
          , "part", "new", "", "")
      )
  - record: ragmeter:segment:detectable_drop
    expr: |-
      sqrt(
        (
          ragmeter:segment:stderr{job="ragmeter", against="past"} ^ 2 * on (namespace, job, pipeline) group_left () (18.49 + 2 * ln(count by (namespace, job, pipeline) (count by (namespace, job, pipeline, label, value) (ragmeter:segment:stderr{job="ragmeter", against="past"}))))
          + ignoring (against, window) group_left () (
            (3.5 * sqrt(clamp_min(min without (term) (ragmeter:segment:noise{job="ragmeter", term=~"rises|falls"}), 0) / ignoring (term) ragmeter:segment:noise{job="ragmeter", term="weight"})) ^ 2
            or 0 * sum without (window) (ragmeter:segment:mean{job="ragmeter", window="baseline", value!="_other"} offset 20s)
          )
          or ragmeter:segment:stderr{job="ragmeter", against="others"} ^ 2 * on (namespace, job, pipeline) group_left () (14.44 + 2 * ln(count by (namespace, job, pipeline) (count by (namespace, job, pipeline, label, value) (ragmeter:segment:stderr{job="ragmeter", against="others"}))))
          + ignoring (against) group_left () (3.5 * ragmeter:segment:others_spread{job="ragmeter", window!="baseline"} offset 20s) ^ 2
        )
        + ignoring (window) group_left () ragmeter:segment:min_drop{job="ragmeter"} ^ 2
      )
  - record: ragmeter:segment:settled
    expr: |-
      label_replace(changes(ragmeter:segment:state{job="ragmeter"}[18m]) == 0, "window", "15m", "", "")
      or label_replace(changes(ragmeter:segment:state{job="ragmeter"}[63m]) == 0, "window", "1h", "", "")
      or label_replace(changes(ragmeter:segment:state{job="ragmeter"}[363m]) == 0, "window", "6h", "", "")
  - record: ragmeter:segment:exceeded
    expr: |-
      (ragmeter:segment:drop{job="ragmeter"} > ragmeter:segment:detectable_drop{job="ragmeter"}) and ragmeter:segment:settled{job="ragmeter"}
  - record: ragmeter:segment:confirmed
    expr: |-
      (ragmeter:segment:exceeded{job="ragmeter", metric=~"lexical_context_relevance"} unless on (namespace, job, pipeline, label, value, against, window) ragmeter:segment:detectable_drop{job="ragmeter", metric=~"reranker_context_relevance"})
      or ragmeter:segment:exceeded{job="ragmeter", metric=~"lexical_context_relevance"} <= on (namespace, job, pipeline, label, value, against, window) group_left () max by (namespace, job, pipeline, label, value, against, window) (ragmeter:segment:drop{job="ragmeter", metric=~"reranker_context_relevance"} > 0.6 * ragmeter:segment:detectable_drop{job="ragmeter", metric=~"reranker_context_relevance"})
  - record: ragmeter:segment:recovered
    expr: |-
      count without (window) (
        (
          ragmeter:segment:drop{job="ragmeter"} + 2 * ragmeter:segment:stderr{job="ragmeter"}
          < ignoring (window) group_left () ((last_over_time(ragmeter:segment:state{job="ragmeter"}[2h]) / 2 > 0.75 * ragmeter:segment:min_drop{job="ragmeter"}) or 0.75 * ragmeter:segment:min_drop{job="ragmeter"})
        )
        and ragmeter:segment:settled{job="ragmeter"}
      )
  - record: ragmeter:segment:lasting
    expr: |-
      (((last_over_time(ragmeter:segment:state{job="ragmeter"}[2h]) > 0) and ragmeter:segment:min_drop{job="ragmeter"}) and ignoring (window) (ragmeter:segment:min_drop{job="ragmeter"} and ignoring (against, window) ragmeter:segment:count{job="ragmeter", window="1h"} offset 20s))
      unless ragmeter:segment:recovered{job="ragmeter"}
  - record: ragmeter:segment:state
    expr: |-
      ragmeter:segment:lasting{job="ragmeter"}
      # What has just ended shows as 0 before it can begin again.
      or 0 * (last_over_time(ragmeter:segment:state{job="ragmeter"}[2h]) > 0)
      or max without (window) ((ragmeter:segment:exceeded{job="ragmeter"} unless ragmeter:segment:exceeded{job="ragmeter", metric=~"lexical_context_relevance"}) or ragmeter:segment:confirmed{job="ragmeter"})
      or 0 * ragmeter:segment:min_drop{job="ragmeter"}
  - record: ragmeter:segment:frozen
    expr: |-
      (0 * max without (against) (ragmeter:segment:state{job="ragmeter"}) + 1 and on (namespace, job, pipeline, label, value) (ragmeter:segment:state{job="ragmeter"} > 0))
      or 0 * max without (against) (ragmeter:segment:state{job="ragmeter"})
  - record: ragmeter:segment:report
    expr: |-
      (
        (
          (
            label_replace((ragmeter:segment:expected{job="ragmeter"}) and ignoring (window) (ragmeter:segment:state{job="ragmeter"} > 0), "figure", "baseline", "", "")
            or label_replace((ragmeter:segment:expected{job="ragmeter"} - ragmeter:segment:drop{job="ragmeter"}) and ignoring (window) (ragmeter:segment:state{job="ragmeter"} > 0), "figure", "recent", "", "")
            or label_replace((0 * ragmeter:segment:expected{job="ragmeter"} + ignoring (against) group_left () ragmeter:segment:count{job="ragmeter", window!="baseline"} offset 20s) and ignoring (window) (ragmeter:segment:state{job="ragmeter"} > 0), "figure", "events", "", "")
          )
          and ignoring (figure) topk by (namespace, job, pipeline, label, value) (
            1, (ragmeter:segment:drop{job="ragmeter"} / ragmeter:segment:detectable_drop{job="ragmeter"} > 1) and ignoring (window) (ragmeter:segment:state{job="ragmeter"} > 0)
          )
        )
        or on (namespace, job, pipeline, label, value) ragmeter:segment:report{job="ragmeter"}
      )
      and on (namespace, job, pipeline, label, value) (ragmeter:segment:state{job="ragmeter"} > 0)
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
      sum without (kind) (ragmeter:events:recent{job="ragmeter", kind="timely"} offset 7d)
      or (ragmeter:events:usual{job="ragmeter"} and ignoring (kind) (ragmeter:events:recent{job="ragmeter", kind="read"} == 0))
      or sum without (kind) (
        min_over_time(ragmeter:events:recent{job="ragmeter", kind="timely"}[1d] offset 20m)
        and ragmeter:events:recent{job="ragmeter", kind="timely"} offset 1460m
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
      quantile_over_time(0.1, ragmeter:metric_share:healthy{job="ragmeter"}[7d])
      and count_over_time(ragmeter:metric_share:healthy{job="ragmeter"}[7d]) >= 4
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
      (ragmeter:metric_share:recent{job="ragmeter"} unless ragmeter:metric_share:fallen{job="ragmeter"})
      unless present_over_time(ragmeter:metric_share:healthy{job="ragmeter"}[870s])
