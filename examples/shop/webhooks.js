// Posts each event to a partner. One that fails comes round again through a delayed route, so it holds up no other.
import { consume, kafka, say } from "./kafka.js";

const ATTEMPTS = 3;
const BACKOFF_MS = 1000;

const url = process.argv[2];
if (!URL.canParse(url)) {
  console.error("usage: node webhooks.js URL");
  process.exit(2);
}

/** @param {string} body */
async function post(body) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(5000) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
}

const producer = kafka.producer();
await producer.connect();

// The offset is committed after this returns, so a crash may repeat an attempt but loses none.
await consume("webhooks", async ({ key, value, headers }) => {
  const attempt = Number(headers?.attempt ?? 1);
  try {
    await post(String(value));
    say(String(value), "posted");
  } catch (error) {
    say(String(value), `failed on attempt ${attempt}: ${error}`);
    const delay = BACKOFF_MS * 2 ** (attempt - 1);
    const [topic, more] =
      attempt < ATTEMPTS
        ? ["webhooks.retry", { attempt: String(attempt + 1), "daftar-delay-ms": String(delay) }]
        : ["webhooks.dead", { error: String(error) }];
    await producer.send({ topic, messages: [{ key, value, headers: { ...headers, ...more } }] });
  }
});
