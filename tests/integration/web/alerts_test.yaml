# For `promtool test rules`. Each case has series that must fire, and like ones that must not.
rule_files: [../../../config/prometheus/alerts.yaml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="daftar", instance="a"}', values: 1 0x5}
      - {series: 'up{job="daftar", instance="restarted"}', values: 1 1 1 0 1 1}
      - {series: 'daftar_disk_full{instance="a"}', values: 0 0 1x5}
      - {series: 'daftar_disk_full{instance="b"}', values: 0x7}
      - {series: 'daftar_connections_refused_total{instance="a"}', values: 0 0 0 4 4}
      - {series: 'daftar_connections_refused_total{instance="long ago"}', values: 9x4}
    alert_rule_test:
      - eval_time: 3m
        alertname: DaftarDown
        exp_alerts:
          - exp_labels: {job: daftar, instance: a, severity: critical}
            exp_annotations: {summary: "a is down, or still recovering"}
      - eval_time: 4m
        alertname: DaftarDiskFull
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: a is refusing producers for want of room}
      - eval_time: 4m
        alertname: DaftarRefusingConnections
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: a is turning connections away at a limit}

  - interval: 1m
    input_series:
      - {series: 'daftar_disk_capacity_bytes{instance="volume"}', values: 100x20}
      - {series: 'daftar_disk_available_bytes{instance="volume"}', values: 10x20}
      - {series: 'daftar_disk_capacity_bytes{instance="roomy"}', values: 100x20}
      - {series: 'daftar_disk_available_bytes{instance="roomy"}', values: 50x20}
      - {series: 'daftar_disk_limit_bytes{instance="limit"}', values: 100x20}
      - {series: 'daftar_topic_size_bytes{instance="limit", topic="a"}', values: 40x20}
      - {series: 'daftar_topic_size_bytes{instance="limit", topic="b"}', values: 40x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: DaftarDiskNearlyFull
        exp_alerts:
          - exp_labels: {instance: volume, severity: warning}
            exp_annotations: {summary: volume is near the end of its volume or of its disk limit}
          - exp_labels: {instance: limit, severity: warning}
            exp_annotations: {summary: limit is near the end of its volume or of its disk limit}

  - interval: 1m
    input_series:
      - {series: 'daftar_sync_duration_seconds_bucket{instance="a", le="0.25"}', values: 0+90x20}
      - {series: 'daftar_sync_duration_seconds_bucket{instance="a", le="0.5"}', values: 0+100x20}
      - {series: 'daftar_sync_duration_seconds_bucket{instance="a", le="+Inf"}', values: 0+100x20}
      - {series: 'daftar_sync_duration_seconds_bucket{instance="b", le="0.25"}', values: 0+100x20}
      - {series: 'daftar_sync_duration_seconds_bucket{instance="b", le="+Inf"}', values: 0+100x20}
      - {series: 'daftar_request_duration_seconds_count{instance="a", api="Produce"}', values: 0+100x20}
      - {series: 'daftar_request_errors_total{instance="a", api="Produce", code="10"}', values: 0+2x20}
      - {series: 'daftar_request_errors_total{instance="a", api="Produce", code="56"}', values: 0+3x20}
      - {series: 'daftar_request_duration_seconds_count{instance="b", api="Produce"}', values: 0+1000x20}
      - {series: 'daftar_request_errors_total{instance="b", api="Produce", code="10"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: DaftarSyncsSlow
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "The disk of a is slow to sync, and every ack waits for it"}
      - eval_time: 15m
        alertname: DaftarProduceErrors
        exp_alerts:
          - exp_labels: {instance: a, api: Produce, severity: warning}
            exp_annotations: {summary: 5% of produce requests to a fail}

  - interval: 1m
    input_series:
      - {series: 'daftar_group_lag_seconds{group="email", topic="orders"}', values: 600x10}
      - {series: 'daftar_group_retention_margin_seconds{group="email", topic="orders"}', values: 300x10}
      - {series: 'daftar_group_paused{group="email"}', values: 0x10}
      - {series: 'daftar_group_lost_records_total{group="email", topic="orders"}', values: 0x5 7x5}
      - {series: 'daftar_group_lag_seconds{group="paused", topic="orders"}', values: 600x10}
      - {series: 'daftar_group_paused{group="paused"}', values: 1x10}
      - {series: 'daftar_group_lag_seconds{group="prompt", topic="clicks"}', values: 2x10}
      - {series: 'daftar_group_retention_margin_seconds{group="prompt", topic="clicks"}', values: 598x10}
      - {series: 'daftar_group_lost_records_total{group="prompt", topic="clicks"}', values: 7x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: DaftarGroupBehind
        exp_alerts:
          - exp_labels: {group: email, topic: orders, severity: warning}
            exp_annotations: {summary: email is 10m 0s behind in orders}
      - eval_time: 8m
        alertname: DaftarGroupNearRetention
        exp_alerts:
          - exp_labels: {group: email, topic: orders, severity: critical}
            exp_annotations: {summary: Retention will soon delete records of orders that email has not read}
      - eval_time: 8m
        alertname: DaftarGroupLostRecords
        exp_alerts:
          - exp_labels: {group: email, topic: orders, severity: critical}
            exp_annotations: {summary: Retention deleted records of orders that email had not read}

  - interval: 1m
    input_series:
      - {series: 'daftar_queue_oldest_job_seconds{queue="invoices"}', values: 1200x10}
      - {series: 'daftar_queue_dead_letters{queue="invoices"}', values: 3x10}
      - {series: 'daftar_queue_oldest_job_seconds{queue="sms"}', values: 5x10}
      - {series: 'daftar_queue_dead_letters{queue="sms"}', values: 3 3 0x8}
    alert_rule_test:
      - eval_time: 8m
        alertname: DaftarQueueStalled
        exp_alerts:
          - exp_labels: {queue: invoices, severity: warning}
            exp_annotations: {summary: A job in invoices has been due for 20m 0s}
      - eval_time: 8m
        alertname: DaftarDeadLetters
        exp_alerts:
          - exp_labels: {queue: invoices, severity: warning}
            exp_annotations: {summary: invoices has 3 dead letters to redrive or purge}
