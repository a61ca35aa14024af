// The message browser: a topic's records from the end, the start, an offset or a time, by key, or as they come.

import { button, fill, h } from "./dom.js";
import { count, plural } from "./format.js";
import { messageItem, messageTitles } from "./message.js";
import { reason } from "./visit.js";

/** @typedef {import("./visit.js").Query} Query */

/**
 * @typedef {object} Page
 * @property {import("./message.js").Message[]} messages
 * @property {string | null} rest The cursor at which to go on, if there is more.
 * @property {string} end The cursor after the newest record.
 * @property {number} remaining How many offsets lie beyond `rest`.
 */

const PAGE_SIZE = 50;
const MOST_LIVE = 200;
const LIVE_MS = 1000;
// The broker reads only so much for one request. A search for a rare key takes several, and then asks.
const MOST_ROUNDS = 25;

const STARTS = { newest: "Newest", oldest: "Oldest", offset: "From offset", time: "From time" };

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
const field = (label, control) => h("label", {}, h("span", {}, label), control);

/** The form, whose values are kept in the page's address. */
class Criteria {
  /**
   * @param {import("./visit.js").Visit} visit
   * @param {number} partitions
   * @param {number} mostAtOnce How many partitions the broker reads together.
   */
  constructor(visit, partitions, mostAtOnce) {
    const options = Object.entries(STARTS).map(([value, label]) => h("option", { value }, label));
    const placeholder = partitions <= mostAtOnce && "All";
    this.visit = visit;
    this.controls = {
      partition: h("input", {
        type: "number",
        min: 0,
        max: partitions - 1,
        placeholder,
        required: !placeholder,
      }),
      start: h("select", {}, options),
      offset: h("input", { type: "number", min: 0, required: true }),
      time: h("input", { type: "datetime-local", step: 1, required: true }),
      key: h("input", { type: "search", placeholder: "Any", spellcheck: "false" }),
    };
    for (const [name, control] of Object.entries(this.controls)) {
      control.name = name;
      control.value = visit.parameters.get(name) ?? "";
    }
    const { partition, start, offset, time, key } = this.controls;
    start.value ||= "newest";
    partition.value ||= placeholder ? "" : "0";
    const fields = Object.entries({
      Partition: partition,
      Start: start,
      Offset: offset,
      Time: time,
      "Exact key": key,
    });
    this.form = h(
      "form",
      { class: "toolbar" },
      fields.map(([label, control]) => field(label, control)),
      h("button", { class: "primary" }, "Show"),
    );
    start.addEventListener("change", () => this.#showWhatApplies());
    this.#showWhatApplies();
  }

  #showWhatApplies() {
    const { start, offset, time } = this.controls;
    for (const control of [offset, time]) control.disabled = control.name !== start.value;
  }

  fromNewest() {
    this.controls.start.value = "newest";
    this.#showWhatApplies();
  }

  /** @returns {Query} */
  take() {
    const given = Object.entries(this.controls).map(([name, { disabled, value }]) => [
      name,
      (!disabled && value) || null,
    ]);
    const { start, time, ...others } = Object.fromEntries(given);
    this.visit.remember({ ...others, time, start: start === "newest" ? null : start });
    const order = start === "newest" ? "newest" : "oldest";
    return { ...others, order, time: time && Math.max(0, new Date(time).getTime()) };
  }
}

class Browser {
  #list = h("div", { class: "messages" });
  #status = h("span", { class: "faint", role: "status" });
  #more = button("Load more", () => this.#load(), { hidden: true });
  #live = button("Live tail", () => this.#restart(!this.#isLive), { class: "live", "aria-pressed": "false" });
  /** @type {Query} Each search has its own, by which an answer to an earlier one is told and dropped. */
  #query = {};
  /** @type {string | null} */
  #rest = null;
  /** @type {string | null} */
  #end = null;

  /**
   * @param {import("./visit.js").Visit} visit
   * @param {string} topic
   * @param {Criteria} criteria
   * @param {import("./message.js").Remark} [remark]
   */
  constructor(visit, topic, criteria, remark) {
    this.visit = visit;
    this.topic = topic;
    this.criteria = criteria;
    this.remark = remark;
    criteria.form.append(this.#live);
    criteria.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#restart(false);
    });
    const footer = h("footer", { class: "pager" }, this.#status, this.#more);
    this.element = h("div", {}, criteria.form, messageTitles(), this.#list, footer);
    this.#restart(false);
    visit.keep(() => this.#follow(), LIVE_MS);
  }

  get #isLive() {
    return this.#live.ariaPressed === "true";
  }

  /** @param {boolean} live */
  #restart(live) {
    if (live) this.criteria.fromNewest();
    this.#live.ariaPressed = String(live);
    this.#query = { ...this.criteria.take(), topic: this.topic };
    this.#rest = this.#end = null;
    fill(this.#list);
    this.#load();
  }

  /** @param {Page} page */
  #items(page) {
    return page.messages.map((message) => messageItem(this.visit, this.topic, message, this.remark));
  }

  async #load() {
    const query = this.#query;
    if (this.#more.ariaBusy === "true" && this.#rest !== null) return;
    this.#more.ariaBusy = "true";
    const outcome = await this.#fetchPage(query).catch(reason);
    if (query !== this.#query) return;
    this.#more.ariaBusy = null;
    this.#more.hidden = this.#rest === null || this.#isLive;
    fill(this.#status, outcome);
  }

  /**
   * Returns what to say of it.
   * @param {Query} query
   */
  async #fetchPage(query) {
    const onward = query.order === "newest" ? "to" : "from";
    for (let round = 1, wanted = PAGE_SIZE; ; ++round) {
      /** @type {Page} */
      const page = await this.visit.get("messages", { ...query, [onward]: this.#rest, limit: wanted });
      if (query !== this.#query) return "";
      this.#list.append(...this.#items(page));
      this.#rest = page.rest;
      this.#end ??= page.end;
      wanted -= page.messages.length;
      const shown = this.#list.childElementCount;
      if (this.#isLive) return "Watching for new messages";
      if (page.rest === null) return shown > 0 ? `${plural(shown, "message")}, and no more` : "No messages";
      const progress = `${plural(shown, "message")}; ${count(page.remaining)} more offsets to look through`;
      if (wanted === 0 || round === MOST_ROUNDS) return progress;
      fill(this.#status, progress);
    }
  }

  // While a message is open the list holds still, so that it can be read.
  async #follow() {
    const query = this.#query;
    if (!this.#isLive || this.#end === null) return;
    if (this.#list.querySelector("[open]")) return fill(this.#status, "Paused while a message is open");
    /** @type {Page} */
    const page = await this.visit.get("messages", { ...query, from: this.#end, limit: PAGE_SIZE });
    if (query !== this.#query) return;
    this.#end = page.end;
    const gap =
      page.rest === null
        ? []
        : [h("p", { class: "gap" }, `Skipped ${plural(page.remaining, "offset")} to keep up`)];
    this.#list.prepend(...this.#items(page), ...gap);
    while (this.#list.childElementCount > MOST_LIVE) this.#list.lastElementChild?.remove();
    fill(this.#status, "Watching for new messages");
  }
}

/**
 * @param {import("./visit.js").Visit} visit
 * @param {string} name A topic's.
 * @param {import("./message.js").Remark} [remark]
 */
export function messageBrowser(visit, name, remark) {
  const holder = h("div");
  visit.get("topic", { name }).then(
    (/** @type {import("./pages/topics.js").TopicDetails} */ topic) => {
      const criteria = new Criteria(visit, topic.partitions, topic.most_browsed);
      fill(holder, new Browser(visit, name, criteria, remark).element);
    },
    (error) => fill(holder, h("p", { class: "problem" }, reason(error))),
  );
  return holder;
}
