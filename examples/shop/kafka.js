// What the two kafkajs programs share. kafkajs has no share consumer, so they are ordinary consumer groups.
import kafkajs from "kafkajs";

export const kafka = new kafkajs.Kafka({
  brokers: [process.env.DAFTAR_BROKERS ?? "127.0.0.1:9092"],
  logLevel: kafkajs.logLevel.ERROR,
});

/** @param {...string} words */
export const say = (...words) => console.log(new Date().toISOString(), ...words);

/**
 * Calls `handle` with each record of a topic, in a group of the same name.
 * @param {string} topic
 * @param {(message: kafkajs.KafkaMessage) => Promise<void>} handle
 */
export async function consume(topic, handle) {
  const consumer = kafka.consumer({ groupId: topic });
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => consumer.disconnect().then(() => process.exit()));
  }
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({ eachMessage: ({ message }) => handle(message) });
}
