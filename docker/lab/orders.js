// What the three programs share: the client, the topic and the shape of an event.
import kafkajs from "kafkajs";

/**
 * @typedef {object} OrderEvent
 * @property {string} order Also the record's key, which keeps one order's events in sequence.
 * @property {"created" | "paid" | "shipped"} status
 * @property {number} cents
 */

const topic = "orders";
const kafka = new kafkajs.Kafka({
  brokers: (process.env.BROKERS ?? "localhost:9092").split(","),
  logLevel: kafkajs.logLevel.WARN,
});

/** @returns {Promise<(event: OrderEvent) => Promise<unknown>>} A function that returns once its event is on disk. */
export async function connectPublisher() {
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  return (event) => producer.send({ topic, messages: [{ key: event.order, value: JSON.stringify(event) }] });
}

/**
 * Programs with the same group share the events among them; each group gets every event.
 * @param {string} groupId
 * @param {(event: OrderEvent, place: string) => void} handle
 */
export async function subscribe(groupId, handle) {
  const consumer = kafka.consumer({ groupId });
  // Leaving hands our partitions over at once. Otherwise the group waits for our session to time out.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => consumer.disconnect());
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ partition, message }) =>
      handle(JSON.parse(String(message.value)), `partition ${partition}, offset ${message.offset}`),
  });
}
