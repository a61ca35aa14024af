# Example alerts for Prometheus. Name this file under `rule_files`, and call the scrape job `daftar`.
# The thresholds are a start: suit them to what your consumers promise.
groups:
  - name: daftar-broker
    rules:
      - alert: DaftarDown
        expr: up{job="daftar"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down, or still recovering"

      - alert: DaftarDiskFull
        expr: daftar_disk_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is refusing producers for want of room"

      - alert: DaftarDiskNearlyFull
        expr: |
          daftar_disk_available_bytes / daftar_disk_capacity_bytes < 0.15
          or sum without (topic) (daftar_topic_size_bytes) / daftar_disk_limit_bytes > 0.7
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near the end of its volume or of its disk limit"

      - alert: DaftarSyncsSlow
        expr: histogram_quantile(0.99, rate(daftar_sync_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is slow to sync, and every ack waits for it"

      - alert: DaftarProduceErrors
        expr: |
          sum without (code) (rate(daftar_request_errors_total{api="Produce"}[5m]))
          / rate(daftar_request_duration_seconds_count{api="Produce"}[5m]) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of produce requests to {{ $labels.instance }} fail"

      - alert: DaftarRefusingConnections
        expr: increase(daftar_connections_refused_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is turning connections away at a limit"

  - name: daftar-consumers
    rules:
      - alert: DaftarGroupBehind
        expr: daftar_group_lag_seconds > 300 unless ignoring (topic) daftar_group_paused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} is {{ $value | humanizeDuration }} behind in {{ $labels.topic }}"

      # A group that keeps up with a short-lived topic is never far from retention, and is in no danger.
      - alert: DaftarGroupNearRetention
        expr: daftar_group_retention_margin_seconds < 3600 and daftar_group_retention_margin_seconds < daftar_group_lag_seconds
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Retention will soon delete records of {{ $labels.topic }} that {{ $labels.group }} has not read"

      - alert: DaftarGroupLostRecords
        expr: increase(daftar_group_lost_records_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Retention deleted records of {{ $labels.topic }} that {{ $labels.group }} had not read"

      - alert: DaftarQueueStalled
        expr: daftar_queue_oldest_job_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A job in {{ $labels.queue }} has been due for {{ $value | humanizeDuration }}"

      - alert: DaftarDeadLetters
        expr: daftar_queue_dead_letters > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} has {{ $value }} dead letters to redrive or purge"
