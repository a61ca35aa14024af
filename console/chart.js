// Charts of the broker's recent history. Pointing at one, or the arrow keys, reads off a moment.

import { h, refill, svg } from "./dom.js";
import { byteRate, clock, compact, rate } from "./format.js";

/** @typedef {"records_in" | "bytes_in" | "bytes_out" | "lag"} Measure */
/** @typedef {{ end: number, step_ms: number } & Record<Measure, number[]>} History The newest point is last. */
/** @typedef {{ measure: Measure, label: string, colour: string }} Line */

const FEWEST_STEPS = 12;

/**
 * The least round number that is above all these, and whose half is round too.
 * @param {number[]} values
 */
function ceiling(values) {
  const highest = Math.max(1.9, ...values) * 1.05;
  const magnitude = 10 ** Math.floor(Math.log10(highest));
  return magnitude * ([1.2, 1.6, 2, 3, 4, 6, 8].find((digit) => digit * magnitude >= highest) ?? 10);
}

class Chart {
  /** @type {History | null} */
  #history = null;
  /** @type {number | null} How many steps before the newest point the reader is looking. */
  #back = null;
  #legend = h("div", { class: "legend" });
  #scale = h("div", { class: "scale", "aria-hidden": "true" });
  #times = h("div", { class: "times", "aria-hidden": "true" });
  #canvas = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" });

  /**
   * @param {string} title
   * @param {(value: number) => string} format
   * @param {Line[]} lines
   */
  constructor(title, format, lines) {
    this.format = format;
    this.lines = lines;
    const plot = h("div", { class: "plot", tabindex: 0, role: "img", "aria-label": title }, this.#canvas);
    const top = h("header", {}, h("h2", {}, title), this.#legend);
    this.element = h("section", { class: "card chart" }, top, this.#scale, plot, this.#times);
    plot.addEventListener("pointermove", ({ clientX }) => {
      const { right, width } = plot.getBoundingClientRect();
      this.#lookAt(Math.round(((right - clientX) / width) * this.#steps));
    });
    plot.addEventListener("keydown", ({ key }) => {
      if (key === "ArrowLeft" || key === "ArrowRight")
        this.#lookAt((this.#back ?? 0) + (key === "ArrowLeft" ? 1 : -1));
    });
    for (const leaving of ["pointerleave", "blur"]) plot.addEventListener(leaving, () => this.#lookAt(null));
  }

  /** @param {History} history */
  show(history) {
    this.#history = history;
    this.#draw();
  }

  get #points() {
    return this.#history?.lag.length ?? 0;
  }

  get #steps() {
    return Math.max(FEWEST_STEPS, this.#points - 1);
  }

  /** @param {number | null} back */
  #lookAt(back) {
    this.#back = back === null ? null : Math.max(0, Math.min(back, this.#points - 1));
    this.#draw();
  }

  /** @param {number} back */
  #x(back) {
    return (100 - (100 * back) / this.#steps).toFixed(2);
  }

  /**
   * @param {number[]} values
   * @param {number} top
   * @param {string} colour
   */
  #paths(values, top, colour) {
    if (values.length < 2) return [];
    const last = values.length - 1;
    const points = values.map((value, i) => `${this.#x(last - i)},${(100 - (100 * value) / top).toFixed(2)}`);
    return [
      svg("path", { class: `area ${colour}`, d: `M${points.join("L")}V100H${this.#x(last)}Z` }),
      svg("path", { class: `line ${colour}`, d: `M${points.join("L")}` }),
    ];
  }

  #draw() {
    const history = this.#history;
    if (!history) return;
    const back = this.#back;
    const top = ceiling(this.lines.flatMap(({ measure }) => history[measure]));
    const timeAt = (/** @type {number} */ steps) => clock(history.end - steps * history.step_ms);
    const label = (/** @type {string} */ text) => h("span", {}, text);
    const reading = (/** @type {Line} */ { measure, label: name, colour }) =>
      h(
        "span",
        { class: `key ${colour}` },
        name,
        h("b", {}, this.format(history[measure].at(-1 - (back ?? 0)) ?? 0)),
      );
    refill(
      this.#canvas,
      svg("path", { class: "grid", d: "M0,0H100M0,50H100M0,100H100" }),
      this.lines.flatMap(({ measure, colour }) => this.#paths(history[measure], top, colour)),
      back !== null && svg("path", { class: "cursor", d: `M${this.#x(back)},0V100` }),
    );
    refill(this.#legend, this.lines.map(reading), back !== null && h("time", {}, timeAt(back)));
    refill(this.#scale, [this.format(top), this.format(top / 2), "0"].map(label));
    refill(this.#times, [this.#steps, this.#steps / 2, 0].map(timeAt).map(label));
  }
}

const KINDS = {
  records: () => new Chart("Records", rate, [{ measure: "records_in", label: "Written", colour: "teal" }]),
  bytes: () =>
    new Chart("Traffic", byteRate, [
      { measure: "bytes_in", label: "In", colour: "teal" },
      { measure: "bytes_out", label: "Out", colour: "indigo" },
    ]),
  lag: () => new Chart("Lag", compact, [{ measure: "lag", label: "Records behind", colour: "amber" }]),
  backlog: () =>
    new Chart("Backlog", compact, [{ measure: "lag", label: "Ready or in flight", colour: "amber" }]),
};

/**
 * A row of charts that stay up to date.
 * @param {import("./visit.js").Visit} visit
 * @param {(keyof KINDS)[]} kinds
 * @param {{ topic?: string, group?: string }} of The whole broker, if neither is given.
 */
export function charts(visit, kinds, of = {}) {
  const all = kinds.map((kind) => KINDS[kind]());
  visit.keep(async () => {
    const history = await visit.get("history", of);
    for (const chart of all) chart.show(history);
  });
  const elements = all.map((chart) => chart.element);
  return h("div", { class: "row" }, elements);
}
