# They expect the workers, fetchers and notifiers to be scraped as the job "pagetide".
#
# increase() misses what a counter held at its first scrape, and a worker meets expired input as it
# starts. So a worker that started within a rule's window counts with all that its counter holds.
groups:
  - name: pagetide
    rules:
      - alert: PagetideNoWorkerReady
        expr: absent(pagetide_ready == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is running its partitions, so no alerts are being sent.

      - alert: PagetideWorkerDown
        expr: up{job="pagetide"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer. The last line of its log says why."

      - alert: PagetideWorkerNotReady
        expr: pagetide_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is still restoring, or can't commit."

      - alert: PagetideFallingBehind
        expr: |
          sum by (topic) (pagetide_lag_messages) > 1000
          and sum by (topic) (deriv(pagetide_lag_messages[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Input on {{ $labels.topic }} comes faster than it is applied. Add workers."

      - alert: PagetideInputExpired
        expr: |
          sum by (topic) (
            last_over_time(pagetide_expired_messages_total[1h])
              and on (job, instance) time() - last_over_time(process_start_time_seconds[1h]) < 3600
            or increase(pagetide_expired_messages_total[1h])
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: "Kafka deleted messages of {{ $labels.topic }} before a worker read them."

      - alert: PagetideInternalFaults
        expr: |
          sum (
            last_over_time(pagetide_rejects_total{reason="internal"}[15m])
              and on (job, instance) time() - last_over_time(process_start_time_seconds[15m]) < 900
            or increase(pagetide_rejects_total{reason="internal"}[15m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Events met a fault in pagetide. Once it is mended, run `pagetide resend`.

      - alert: PagetideGateWrong
        expr: |
          sum (
            last_over_time(pagetide_gate_hits_total{check="wrong"}[15m])
              and on (job, instance) time() - last_over_time(process_start_time_seconds[15m]) < 900
            or increase(pagetide_gate_hits_total{check="wrong"}[15m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: The gate took a changed page for the same. That is a fault in pagetide to report.

      - alert: PagetideManyRejects
        expr: |
          sum(rate(pagetide_rejects_total[15m]))
          > 0.05 * (sum(rate(pagetide_fetches_total[15m])) + sum(rate(pagetide_visits_total[15m])))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than one event in twenty is rejected. See `pagetide tail rejects`.

      - alert: PagetideRetrying
        expr: |
          sum by (instance, cause) (
            last_over_time(pagetide_retries_total[15m])
              and on (job, instance) time() - last_over_time(process_start_time_seconds[15m]) < 900
            or increase(pagetide_retries_total[15m])
          ) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps going back to its last commit ({{ $labels.cause }})."

      - alert: PagetideSlowCommits
        expr: histogram_quantile(0.99, sum by (le) (rate(pagetide_commit_seconds_bucket[5m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Commits are slow, which delays every alert. Look at the brokers.

      - alert: PagetideStandbyBehind
        expr: min_over_time(pagetide_standby_lag_messages[5m]) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not take over partition {{ $labels.partition }} at once."

      - alert: PagetideFetcherOrNotifierNotReady
        expr: pagetide_fetcher_ready == 0 or pagetide_notifier_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can't reach Kafka, or is stuck."

      - alert: PagetidePagesOverdue
        expr: pagetide_fetcher_overdue == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fetches some pages too seldom. Its log says why."

      - alert: PagetideReceiverFailing
        expr: pagetide_notifier_failing_receivers > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can't deliver alerts. They wait in its folder."
