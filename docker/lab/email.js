// Tells the customer about each step of an order.
import { subscribe } from "./orders.js";

await subscribe("email", ({ order, status }, place) => console.log(`${order} is ${status} (${place})`));
