# Prometheus alert rules. They expect a scrape job named "cutcard": see docs/operations.md.
groups:
  - name: cutcard
    rules:
      - alert: CutcardDown
        expr: absent(up{job="cutcard"} == 1)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No web server answers, or PostgreSQL does not.
      - alert: CutcardRedisDown
        expr: cutcard_redis_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: Events are stored, but nothing is settled or pushed until Redis is back.
      - alert: CutcardOutboundPaused
        expr: cutcard_outbound_paused == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: MQTT, alerts and wallet calls are paused. If this is the live database, run `cutcard outbound resume`.
      - alert: CutcardEventsWaiting
        expr: cutcard_oldest_unprocessed_event_seconds > 15
        for: 30s
        labels: { severity: page }
        annotations:
          summary: An event has waited {{ $value | humanizeDuration }}. Check the workers and beat.
      - alert: CutcardNotSweeping
        expr: rate(cutcard_sweeps_total[2m]) == 0
        for: 30s
        labels: { severity: page }
        annotations:
          summary: Beat or every worker has stopped, and with it staff alerts, incidents that last and the hourly audit.
      - alert: CutcardMqttConsumerDown
        expr: rate(cutcard_mqtt_turns_total[2m]) == 0 and cutcard_mqtt_sources > 0
        for: 30s
        labels: { severity: page }
        annotations:
          summary: Blackjack rounds are waiting at the broker, because `cutcard mqtt` has stopped.
      - alert: CutcardStreamParked
        expr: cutcard_parked_streams > 0
        labels: { severity: page }
        annotations:
          summary: A table takes no bets until its parked event is retried from the back office.
      - alert: CutcardAuditFailed
        expr: cutcard_audit_failed == 1
        labels: { severity: page }
        annotations:
          summary: The books do not add up. Run `cutcard audit`.
      - alert: CutcardAuditNotRunning
        expr: increase(cutcard_audits_total[3h]) == 0
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: No audit has finished for hours, so the books are unchecked.
      - alert: CutcardSettlementSlow
        expr: histogram_quantile(0.99, rate(cutcard_settlement_seconds_bucket[10m])) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One settlement in a hundred takes over five seconds.
      - alert: CutcardManyRefusals
        expr: >-
          sum without (code) (rate(cutcard_refused_slips_total[10m]))
          > 1 + 0.25 * rate(cutcard_bets_total[10m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Slips are being refused unusually often. The back office lists the reasons.
      - alert: CutcardSourceClockOff
        expr: abs(cutcard_source_skew_seconds) > cutcard_source_skew_limit_seconds
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The clock of {{ $labels.source }} is off by {{ $value }} seconds.
      - alert: CutcardSourceSilent
        expr: cutcard_source_silent == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Nothing is being heard from {{ $labels.source }}, so its tables take no bets.
      - alert: CutcardDisputeWaiting
        expr: cutcard_oldest_open_dispute_seconds > 4 * 3600
        labels: { severity: warning }
        annotations:
          summary: A dispute has waited {{ $value | humanizeDuration }} for finance.
      - alert: CutcardWalletFailing
        expr: >-
          sum without (name, outcome) (rate(cutcard_wallet_calls_total{outcome=~"unknown|not_sent"}[5m]))
          > 0.02 + 0.1 * sum without (name, outcome) (rate(cutcard_wallet_calls_total[5m]))
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Over a tenth of the calls to the wallet of {{ $labels.operator }} get no usable answer.
      - alert: CutcardWalletSlow
        expr: histogram_quantile(0.95, rate(cutcard_wallet_call_seconds_bucket[10m])) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One call in twenty to the wallet of {{ $labels.operator }} takes over a second.
      - alert: CutcardWalletCallUnanswered
        expr: cutcard_wallet_oldest_unanswered_call_seconds > 600
        labels: { severity: page }
        annotations:
          summary: >-
            A call to {{ $labels.operator }} has had no answer for {{ $value | humanizeDuration }}.
            Check its wallet, and the workers.
      - alert: CutcardWalletCallsStuck
        expr: cutcard_wallet_stuck_calls > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Finance has {{ $value }} stuck calls of {{ $labels.operator }} under Wallet calls.
