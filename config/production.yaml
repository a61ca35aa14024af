# A broker for events that matter. Check it before each restart:
#
#   daftar config check /etc/daftar/daftar.yaml
#
# docs/configuration.md lists every key.

# On a local disk that honours syncs, and used by no other broker.
data_dir: /var/lib/daftar

listeners:
  # This version has no TLS and no login: whoever can reach the port can read, write and delete.
  # Keep it on a private network.
  - name: internal
    bind: "0.0.0.0:9092"
    # The name that clients use. It is needed behind NAT, a proxy or a published container port.
    advertise: "events.example.com:9092"

settings:
  daftar.durability: disk               # The default: an acknowledged record survives a power cut.
  auto.create.topics.enable: false      # A misspelt topic is an error, not a new topic.
  delete.topic.enable: false
  num.partitions: 6
  log.retention.hours: 7d
  offsets.retention.minutes: 30d        # Longer than any consumer group may be away.

# Each is created, or brought up to what is written here. None is ever shrunk or deleted, and a config
# that is not named here keeps its value.
topics:
  orders:
    partitions: 12
    config:
      retention.ms: 30d
  customers:
    partitions: 6
    config:
      cleanup.policy: compact
  clicks:
    partitions: 12
    config:
      retention.bytes: 10GiB            # For each partition.
      daftar.durability: os             # Not synced: a power cut may take the last of these.
