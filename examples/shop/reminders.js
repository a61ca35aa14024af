// Asks for a review. It has no timer: a route puts each reminder in its topic when it is due.
import { consume, say } from "./kafka.js";

await consume("reminders", async ({ key }) => say(String(key), "reminded"));
