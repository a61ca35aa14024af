// Does one job with kafkajs. bench/stock_clients.py says what a job and its outcome are.
import { createRequire } from "node:module";

const require = createRequire(new URL("../../tests/integration/clients/kafkajs/", import.meta.url));
const { Kafka, Partitioners, logLevel } = require("kafkajs");

const RECORDS_AT_A_TIME = 500;

const mode = process.argv[2];
const job = JSON.parse(process.argv[3]);
const { topic, count } = job;
const value = Buffer.alloc(job.record_bytes, "x");

// Errors go to standard error, and the other levels would go to standard output.
const kafka = new Kafka({ brokers: [job.address], logLevel: logLevel.ERROR });

const now = () => performance.now() / 1000;

/** Sends `size` records at a time, each lot once the last is acknowledged. */
async function send(size) {
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const latencies = [];
  const began = now();
  for (let sent = 0; sent < count; sent += size) {
    const length = Math.min(size, count - sent);
    const messages = Array.from({ length }, (_, index) => ({ key: `${sent + index}`, value }));
    const sentAt = now();
    await producer.send({ topic, messages });
    latencies.push(now() - sentAt);
  }
  const rate = count / (now() - began);
  await producer.disconnect();
  return { records: count, rate, latencies: size === 1 ? latencies : [] };
}

async function consume() {
  const consumer = kafka.consumer({ groupId: job.group, maxWaitTimeInMs: job.fetch_wait_ms });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  const next = new Map();
  let began;
  let records = 0;
  consumer.on(consumer.events.GROUP_JOIN, () => (began ??= now()));
  await new Promise((resolve, reject) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
    const eachMessage = async ({ partition, message }) => {
      const offset = next.get(partition) ?? 0;
      if (Number(message.offset) !== offset) reject(new Error(`got offset ${message.offset} for ${offset}`));
      next.set(partition, offset + 1);
      if (++records === count) resolve();
    };
    consumer.run({ eachMessage }).catch(reject);
  });
  const rate = records / (now() - began);
  await consumer.disconnect();
  return { records, rate };
}

const modes = { produce: () => send(RECORDS_AT_A_TIME), ack: () => send(1), consume };
console.log(JSON.stringify(await modes[mode]()));
