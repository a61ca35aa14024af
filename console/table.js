// Tables, and lists that the broker hands out a page at a time.

import { button, h, refill } from "./dom.js";
import { count } from "./format.js";
import { nothing } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {string} [kind] Classes: `number` aligns right, and `extra` is left out of a narrow window.
 */

const PAGE_SIZE = 50;

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(({ title, kind }) => h("th", { scope: "col", class: kind }, title));
  const cells = (/** @type {Row} */ row) =>
    columns.map(({ cell, kind }) => h("td", { class: kind }, cell(row)));
  const body = rows.map((row) => h("tr", {}, cells(row)));
  return h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, body));
}

/**
 * A table that stays up to date.
 * @template Row
 * @param {import("./visit.js").Visit} visit
 * @param {object} list
 * @param {string} list.resource
 * @param {import("./visit.js").Query} [list.query]
 * @param {Column<Row>[]} list.columns
 * @param {() => Child} list.empty
 * @param {string} [list.filter] The label of a box that narrows it by name.
 */
export function pagedTable(visit, { resource, query, columns, empty, filter }) {
  let skip = Math.max(0, Math.trunc(Number(visit.parameters.get("skip"))) || 0);
  let latest = 0;
  const box = h("input", { type: "search", placeholder: filter, "aria-label": filter, spellcheck: "false" });
  const content = h("div", { class: "scroller" });
  const position = h("span", { class: "faint" });
  const previous = button("Previous", () => turnTo(skip - PAGE_SIZE));
  const next = button("Next", () => turnTo(skip + PAGE_SIZE));
  const pager = h("footer", { class: "pager", hidden: true }, position, previous, next);

  async function refresh() {
    const mine = ++latest;
    /** @type {{ total: number, items: Row[] }} */
    const { total, items } = await visit.get(resource, {
      ...query,
      skip,
      limit: PAGE_SIZE,
      match: box.value,
    });
    if (mine !== latest) return;
    if (total > 0 && skip >= total) return turnTo(Math.floor((total - 1) / PAGE_SIZE) * PAGE_SIZE);
    refill(content, total > 0 ? table(columns, items) : box.value ? nothing("No name matches") : empty());
    refill(position, `${count(skip + 1)}–${count(skip + items.length)} of ${count(total)}`);
    previous.disabled = skip === 0;
    next.disabled = skip + items.length >= total;
    pager.hidden = previous.disabled && next.disabled;
  }

  /** @param {number} first */
  function turnTo(first) {
    skip = Math.max(0, first);
    visit.remember({ skip: skip || null, match: box.value || null });
    visit.attempt(refresh);
  }

  box.value = filter ? (visit.parameters.get("match") ?? "") : "";
  box.addEventListener("input", () => turnTo(0));
  visit.keep(refresh);
  return h("div", {}, filter && h("div", { class: "toolbar" }, box), content, pager);
}
