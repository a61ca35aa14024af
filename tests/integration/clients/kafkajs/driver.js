// The kafkajs driver. harness/drivers.py says what a driver does.
import kafkajs from "kafkajs";

const job = JSON.parse(process.argv[2]);
const { topic, group: groupId } = job;

const kafka = new kafkajs.Kafka({
  brokers: [job.brokers],
  ssl: job.tls,
  sasl: job.login && {
    mechanism: job.login.mechanism.toLowerCase(),
    username: job.login.user,
    password: job.login.password,
  },
  // The default logger writes some levels to standard output, which carries the events.
  logCreator: () => (entry) => console.error(JSON.stringify(entry.log)),
});

const emit = (event) => console.log(JSON.stringify(event));

async function using(client, work) {
  await client.connect();
  await work(client);
  await client.disconnect();
}

async function create(admin) {
  const topics = [{ topic, numPartitions: job.partitions, replicationFactor: job.replication }];
  if (!(await admin.createTopics({ topics }))) throw new Error(`${topic} was not created`);
}

async function produce(producer) {
  const compression = { gzip: kafkajs.CompressionTypes.GZIP }[job.codec];
  await producer.send({ topic, compression, messages: job.records });
}

async function consume() {
  const consumer = kafka.consumer({ groupId });
  let held = [];
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    emit({ revoked: held });
    held = payload.memberAssignment[topic] ?? [];
    emit({ assigned: held });
  });
  process.once("SIGTERM", () => consumer.disconnect());
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ message }) => {
      const headers = Object.fromEntries(Object.entries(message.headers).map(([k, v]) => [k, String(v)]));
      emit({ record: { key: String(message.key), value: String(message.value), headers } });
    },
  });
}

async function lag(admin) {
  const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] });
  const ends = await admin.fetchTopicOffsets(topic);
  const sum = (offsets) => offsets.reduce((total, { offset }) => total + Math.max(Number(offset), 0), 0);
  emit({ lag: sum(ends) - sum(partitions) });
}

async function rewind(admin) {
  if (job.timestamp === undefined) return admin.resetOffsets({ groupId, topic, earliest: true });
  const partitions = await admin.fetchTopicOffsetsByTimestamp(topic, job.timestamp);
  return admin.setOffsets({ groupId, topic, partitions });
}

const transactionalProducer = () => kafka.producer({ transactionalId: "shop", idempotent: true });

async function transact() {
  const producers = new Map();
  const begun = new Map();
  for (const [name, action] of job.steps) {
    if (!producers.has(name)) {
      producers.set(name, transactionalProducer());
      await producers.get(name).connect();
    }
    if (!begun.has(name)) begun.set(name, await producers.get(name).transaction());
    if (Array.isArray(action)) {
      await begun.get(name).send({ topic, messages: action });
    } else {
      await begun.get(name)[action]();
      begun.delete(name);
    }
  }
  for (const producer of producers.values()) await producer.disconnect();
}

async function take(consumer, count) {
  const taken = [];
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await new Promise((enough) => {
    const eachMessage = async (each) => taken.push(each) === count && enough();
    consumer.run({ autoCommit: false, eachMessage });
  });
  return taken.slice(0, count);
}

async function copy(producer, consumer) {
  const taken = await take(consumer, job.count);
  const transaction = await producer.transaction();
  const messages = taken.map(({ message }) => ({
    key: message.key,
    value: String(message.value).toUpperCase(),
  }));
  await transaction.send({ topic: job.to, messages });
  const next = new Map(taken.map(({ partition, message }) => [partition, Number(message.offset) + 1]));
  const partitions = [...next].map(([partition, offset]) => ({ partition, offset: String(offset) }));
  await transaction.sendOffsets({ consumerGroupId: groupId, topics: [{ topic, partitions }] });
  await transaction[job.end]();
}

await {
  create: () => using(kafka.admin(), create),
  produce: () => using(kafka.producer({ idempotent: job.idempotent }), produce),
  consume,
  lag: () => using(kafka.admin(), lag),
  rewind: () => using(kafka.admin(), rewind),
  transact,
  copy: () =>
    using(transactionalProducer(), (producer) =>
      using(kafka.consumer({ groupId }), (consumer) => copy(producer, consumer)),
    ),
}[job.op]();
