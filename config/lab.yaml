# A broker for a laptop, a classroom or a test run:
#
#   daftar serve --config config/lab.yaml
#
# Every key is optional. docs/configuration.md lists them all.

# Relative to this file.
data_dir: ../data

listeners:
  # There is no login, so this is open to this machine alone. With 0.0.0.0:9092 the whole network can
  # connect, and each client is told the address that it reached us on.
  - {name: lab, bind: "127.0.0.1:9092"}

# Kafka's broker settings, by Kafka's names. Times and sizes may have units.
settings:
  num.partitions: 3                     # For a topic that is made on first use.
  log.retention.hours: 1d
  log.segment.bytes: 16MiB              # Retention deletes whole segments, so small ones show it sooner.
  log.retention.check.interval.ms: 10s

# These are there before the broker reports ready.
topics:
  orders:
    partitions: 3
  customers:
    config:
      cleanup.policy: compact           # Keep the last record of each key.
