# A broker for events that matter. Check it before each restart:
#
#   daftar config check /etc/daftar/daftar.yaml
#
# docs/configuration.md lists every key, and docs/security.md explains users, rules and quotas.

# On a local disk that honours syncs, and used by no other broker.
data_dir: /var/lib/daftar

listeners:
  - name: clients
    bind: "0.0.0.0:9094"
    # The name that clients use, and that the certificate is for.
    advertise: "events.example.com:9094"
    # Renewed files are picked up by themselves.
    tls: {cert: /etc/daftar/tls/server.pem, key: /etc/daftar/tls/server.key}
    sasl: [SCRAM-SHA-256, SCRAM-SHA-512]

# Health checks, metrics and the console. The last two need a login.
http: {bind: "127.0.0.1:9644"}

settings:
  super.users: User:admin
  max.connections.per.ip: 1000
  daftar.durability: disk               # The default: an acknowledged record survives a power cut.
  auto.create.topics.enable: false      # A misspelt topic is an error, not a new topic.
  errors.deadletterqueue.auto.create.topics.enable: false  # Declare each `dlq.<group>` under `topics`.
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
  dlq.shop-invoices:
    partitions: 1
    config:
      retention.ms: -1
      errors.deadletterqueue.group.enable: true
  clicks:
    partitions: 12
    config:
      retention.bytes: 10GiB            # For each partition.
      daftar.durability: os             # Not synced: a power cut may take the last of these.

# A queue: three attempts, 2 s and 4 s apart.
groups:
  shop-invoices: {share.delivery.count.limit: 3, daftar.retry.backoff.ms: 2s}

# Make each password long and random, as with `openssl rand -base64 24`.
users:
  admin: {password_file: /etc/daftar/secrets/admin}
  shop: {password_file: /etc/daftar/secrets/shop}
  analytics: {password_file: /etc/daftar/secrets/analytics}
  monitor: {password_file: /etc/daftar/secrets/monitor}

# Whatever is not allowed here is denied. A reload revokes what was removed, on open connections too.
acls:
  - {user: shop, allow: [read, write], topic: [orders, customers]}
  - {user: shop, allow: write, topic: clicks}
  - {user: shop, allow: read, group: "shop-*"}
  - {user: shop, allow: write, transactional_id: "shop-*"}
  - {user: analytics, allow: read, topic: [orders, clicks], group: "analytics-*"}
  # It sees names, offsets and lag, and no record.
  - {user: monitor, allow: [describe, describe_configs], topic: "*", group: "*", cluster: true}

# Bytes a second.
quotas:
  - {user: "*", producer_byte_rate: 100MiB, consumer_byte_rate: 200MiB}
  - {user: analytics, consumer_byte_rate: 50MiB}
