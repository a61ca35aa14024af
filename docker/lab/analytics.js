// Adds up the payments, from the same events that the email group reads.
import { subscribe } from "./orders.js";

let orders = 0;
let total = 0;

await subscribe("analytics", ({ status, cents }) => {
  if (status !== "paid") return;
  orders += 1;
  total += cents;
  console.log(`${orders} paid, $${(total / 100).toFixed(2)} in all`);
});
