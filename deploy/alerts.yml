# Prometheus alert rules. Every process reports the same backlog figures, so those take the maximum.
groups:
  - name: payonce
    rules:
      - alert: PayonceDown
        expr: up{job="payonce"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.instance }} is down, or cannot reach the database.'

      - alert: PayonceOutboxLag
        expr: max(payonce_outbox_lag_seconds{topic="operation"}) > 30
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Accepted payments are not being sent. Check the workers and the relay.

      - alert: PayonceUnknownOutcomes
        expr: max(payonce_unknown_oldest_seconds) > 900 or max(payonce_unknown_operations) > 100
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Payments have an unknown outcome, either many or for long.

      - alert: PayonceUrgentCase
        expr: max by (kind) (payonce_open_cases{kind=~"connection_fault|amount_mismatch|dead_letter"}) > 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: 'A {{ $labels.kind }} case is open.'

      - alert: PayonceOpenCase
        expr: max by (kind) (payonce_open_cases) > 0
        for: 4h
        labels: { severity: ticket }
        annotations:
          summary: '{{ $labels.kind }} cases have been open for hours.'

      - alert: PayonceRailErrors
        expr: >
          sum by (rail) (rate(payonce_rail_observations_total{result=~"unclear|refused"}[5m]))
          / sum by (rail) (rate(payonce_rail_observations_total[5m])) > 0.1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: 'Over a tenth of the calls on the {{ $labels.rail }} rail are unclear or refused.'

      - alert: PayonceWebhookErrors
        expr: >
          sum(rate(payonce_webhook_attempts_total{result!="delivered"}[15m]))
          / sum(rate(payonce_webhook_attempts_total[15m])) > 0.5
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: Most webhook deliveries are failing.

      - alert: PayonceServerErrors
        expr: >
          sum(rate(payonce_http_request_seconds_count{status=~"5.."}[5m]))
          / sum(rate(payonce_http_request_seconds_count[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Over 1% of requests get a 5xx.

      - alert: PayonceSlowRequests
        expr: >
          histogram_quantile(0.99, sum by (le)
          (rate(payonce_http_request_seconds_bucket{route="/payments",waited="false"}[5m]))) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The slowest 1% of payment requests take over a second.
