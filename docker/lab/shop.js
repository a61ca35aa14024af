// Takes an order every second, and publishes each step of it.
import { randomInt, randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { connectPublisher } from "./orders.js";

const publish = await connectPublisher();

for (;;) {
  const order = `order-${randomUUID().slice(0, 8)}`;
  const cents = randomInt(500, 20_000);
  await publish({ order, cents, status: "created" });
  await publish({ order, cents, status: "paid" });
  await publish({ order, cents, status: "shipped" });
  console.log(`sold ${order}`);
  await setTimeout(1000);
}
