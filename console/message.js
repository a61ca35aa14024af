// One record in a list: a line that opens to show all of it.

import { block, line } from "./content.js";
import { fill, h } from "./dom.js";
import { bytes, count, moment } from "./format.js";
import { reason } from "./visit.js";
import { badge, faint } from "./widgets.js";

/** @typedef {import("./content.js").Content} Content */

/**
 * @typedef {object} Message
 * @property {number} partition
 * @property {number} offset
 * @property {number} timestamp
 * @property {"stable" | "unstable" | "aborted"} standing
 * @property {Content} key
 * @property {Content} value
 * @property {{ name: Content, value: Content }[]} headers
 * @property {number} header_count
 */

/** @typedef {(message: Message) => import("./dom.js").Child} Remark What goes before a message's value. */

export const messageTitles = () =>
  h(
    "div",
    { class: "message-line titles", "aria-hidden": "true" },
    ["Partition / offset", "Time", "Key", "Value"].map((title) => h("span", {}, title)),
  );

/**
 * @param {string} title
 * @param {Content} content
 */
function part(title, content) {
  return [h("h3", {}, title, content && faint(bytes(content.size))), ...block(content)];
}

/** @param {Message} message */
function headers({ headers: shown, header_count: total }) {
  if (total === 0) return [];
  const entries = shown.flatMap(({ name, value }) => [
    h("dt", {}, line(name)),
    h("dd", {}, value?.text || line(value), value?.cut && "…"),
  ]);
  const note = shown.length < total ? `the first ${count(shown.length)} of ${count(total)}` : count(total);
  return [h("h3", {}, "Headers", faint(note)), h("dl", { class: "headers" }, entries)];
}

/**
 * @param {import("./visit.js").Visit} visit
 * @param {string} topic
 * @param {Message} message
 * @param {Remark} [remark]
 */
export function messageItem(visit, topic, message, remark) {
  const { partition, offset, standing } = message;
  const summary = h(
    "summary",
    { class: "message-line" },
    h("span", { class: "place" }, faint(`${partition} / `), String(offset)),
    h("time", {}, moment(message.timestamp)),
    h("span", { class: "key" }, line(message.key)),
    h(
      "span",
      { class: "value" },
      standing === "aborted" && badge("aborted", "bad"),
      standing === "unstable" && badge("awaits a transaction", "warn"),
      remark?.(message),
      line(message.value),
    ),
  );
  const body = h("div", { class: "message-body" });
  const item = h("details", { class: "message" }, summary, body);
  item.addEventListener("toggle", async () => {
    if (!item.open) return;
    try {
      /** @type {Message} */
      const whole = await visit.get("message", { topic, partition, offset });
      fill(body, whole.key && part("Key", whole.key), part("Value", whole.value), headers(whole));
    } catch (error) {
      fill(body, h("p", { class: "problem" }, reason(error)));
    }
  });
  return item;
}
