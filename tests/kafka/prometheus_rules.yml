# Cases for `promtool test rules`.
#
# Time starts at 0, so a worker whose process_start_time_seconds is -86400 has run for a day.
rule_files: [../../infra/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: a healthy worker raises nothing, whatever it lost or rejected long ago
    interval: 1m
    input_series:
      - {series: 'up{job="pagetide", instance="a"}', values: 1x90}
      - {series: 'process_start_time_seconds{job="pagetide", instance="a"}', values: -86400x90}
      - {series: 'pagetide_ready{job="pagetide", instance="a"}', values: 1x90}
      - {series: 'pagetide_lag_messages{topic="fetches"}', values: 5000-10x90}
      - {series: 'pagetide_fetches_total', values: 0+100x90}
      - {series: 'pagetide_visits_total', values: 0+100x90}
      - {series: 'pagetide_rejects_total{reason="future"}', values: 0+1x90}
      - series: 'pagetide_rejects_total{job="pagetide", instance="a", reason="internal"}'
        values: 7x90
      - series: 'pagetide_expired_messages_total{job="pagetide", instance="a", topic="fetches"}'
        values: 7x90
      - series: 'pagetide_retries_total{job="pagetide", instance="a", cause="kafka"}'
        values: 7x90
      - {series: 'pagetide_commit_seconds_bucket{le="0.1"}', values: 0+100x90}
      - {series: 'pagetide_commit_seconds_bucket{le="+Inf"}', values: 0+100x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: what happens before a worker's first scrape is noticed, and then ages out
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="pagetide", instance="a"}', values: 0x90}
      - {series: 'pagetide_ready', values: 1x90}
      - series: 'pagetide_expired_messages_total{job="pagetide", instance="a", topic="fetches"}'
        values: 7x90
      - series: 'pagetide_expired_messages_total{job="pagetide", instance="a", topic="visits"}'
        values: 0x90
      - series: 'pagetide_rejects_total{job="pagetide", instance="a", reason="internal"}'
        values: 3x90
      - series: 'pagetide_retries_total{job="pagetide", instance="a", cause="kafka"}'
        values: 6x90
      - series: 'pagetide_gate_hits_total{job="pagetide", instance="a", check="wrong"}'
        values: 1x90
    promql_expr_test:
      - expr: count by (alertname, topic) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: &counted
          - {labels: '{alertname="PagetideGateWrong"}', value: 1}
          - &expired {labels: '{alertname="PagetideInputExpired", topic="fetches"}', value: 1}
          - {labels: '{alertname="PagetideInternalFaults"}', value: 1}
          - {labels: '{alertname="PagetideRetrying"}', value: 1}
      - {expr: ALERTS, eval_time: 65m, exp_samples: []}

  - name: so is what happens later
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="pagetide", instance="a"}', values: -86400x9}
      - {series: 'pagetide_ready', values: 1x9}
      - series: 'pagetide_expired_messages_total{job="pagetide", instance="a", topic="fetches"}'
        values: 0x4 7x4
      - series: 'pagetide_rejects_total{job="pagetide", instance="a", reason="internal"}'
        values: 0x4 3x4
      - series: 'pagetide_retries_total{job="pagetide", instance="a", cause="kafka"}'
        values: 0x4 6x4
      - series: 'pagetide_gate_hits_total{job="pagetide", instance="a", check="wrong"}'
        values: 0x4 1x4
    promql_expr_test:
      - expr: count by (alertname, topic) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples: *counted

  - name: a restart counts if it loses as much again, though the worker then dies, and not if clean
    interval: 1m
    input_series:
      - {series: 'pagetide_ready', values: 1x90}
      - series: 'process_start_time_seconds{job="pagetide", instance="a"}'
        values: -86400x69 4200x1 stale
      - series: 'pagetide_expired_messages_total{job="pagetide", instance="a", topic="fetches"}'
        values: 7x71 stale
      - series: 'pagetide_expired_messages_total{job="pagetide", instance="a", topic="visits"}'
        values: 7x69 0x1 stale
    promql_expr_test:
      - {expr: ALERTS, eval_time: 69m, exp_samples: []}
      - {expr: 'count by (alertname, topic) (ALERTS)', eval_time: 90m, exp_samples: [*expired]}

  - name: a deployment in trouble
    interval: 1m
    input_series:
      - {series: 'up{job="pagetide", instance="a"}', values: 0x30}
      - {series: 'pagetide_ready{instance="b"}', values: 0x30}
      - {series: 'pagetide_lag_messages{topic="fetches"}', values: 2000+10x30}
      - {series: 'pagetide_fetches_total', values: 0+100x30}
      - {series: 'pagetide_visits_total', values: 0x30}
      - {series: 'pagetide_standby_lag_messages{partition="0"}', values: 20000x30}
      - {series: 'pagetide_notifier_ready{instance="c"}', values: 0x30}
      - {series: 'pagetide_notifier_failing_receivers{instance="c"}', values: 1x30}
      - {series: 'pagetide_fetcher_overdue{instance="d"}', values: 1x30}
      - {series: 'pagetide_rejects_total{reason="future"}', values: 0+10x30}
      - {series: 'pagetide_commit_seconds_bucket{le="2.5"}', values: 0+1x30}
      - {series: 'pagetide_commit_seconds_bucket{le="5"}', values: 0+10x30}
      - {series: 'pagetide_commit_seconds_bucket{le="+Inf"}', values: 0+10x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 4m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="PagetideNoWorkerReady"}', value: 1}
          - {labels: '{alertname="PagetideWorkerDown"}', value: 1}
          - {labels: '{alertname="PagetideWorkerNotReady"}', value: 1}
          - {labels: '{alertname="PagetideFallingBehind"}', value: 1}
          - {labels: '{alertname="PagetideManyRejects"}', value: 1}
          - {labels: '{alertname="PagetideSlowCommits"}', value: 1}
          - {labels: '{alertname="PagetideStandbyBehind"}', value: 1}
          - {labels: '{alertname="PagetideFetcherOrNotifierNotReady"}', value: 1}
          - {labels: '{alertname="PagetidePagesOverdue"}', value: 1}
          - {labels: '{alertname="PagetideReceiverFailing"}', value: 1}
