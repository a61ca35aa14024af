# A shop's events and its jobs, on one broker. README.md says how to run it.
topics:
  orders: {partitions: 1}    # keyed by what happened, such as order.paid or order.paid.sms
  later: {partitions: 1}
  email: {partitions: 1}
  sms: {partitions: 1}
  invoices: {partitions: 1}
  express: {partitions: 1}
  parcels: {partitions: 1}
  reminders: {partitions: 1}
  webhooks: {partitions: 1}
  webhooks.retry: {partitions: 1}
  webhooks.dead: {partitions: 1, config: {retention.ms: -1}}

routes:
  - {from: orders, to: email, key: "order.#"}
  - {from: orders, to: sms, key: "order.*.sms"}
  - {from: orders, to: invoices, key: "order.paid.#"}
  - {from: orders, to: express, key: "order.paid.#", headers: {shipping: express}}
  - {from: orders, to: parcels, key: "order.paid.#", headers: {shipping: standard}}
  - {from: orders, to: webhooks}
  # A route copies a record when it is due, so these two give kafkajs delays.
  - {from: later, to: reminders}
  - {from: webhooks.retry, to: webhooks}

groups:
  email: {}
  sms: {}
  invoices:
    share.delivery.count.limit: 3    # three attempts,
    daftar.retry.backoff.ms: 2s      # 2 s and then 4 s apart, and then to dlq.invoices
  packing:
    daftar.topic.priority: [express, parcels]
    daftar.prefetch: 1               # or an express parcel would wait behind those already fetched
