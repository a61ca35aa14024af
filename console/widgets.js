// The small parts that pages are made of.

import { h } from "./dom.js";
import { count, NONE } from "./format.js";
import { address } from "./visit.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/**
 * @param {string} title
 * @param {{ within?: string, aside?: Child }} options The section that the page is in, and what follows its title.
 */
export function heading(title, { within, aside } = {}) {
  const up = within && h("a", { class: "up", href: address(within.toLowerCase()) }, within);
  return h("header", { class: "heading" }, up, h("h1", {}, title || "(no name)"), aside);
}

/**
 * @param {"topic" | "group" | "queue"} page
 * @param {string} name
 */
export function link(page, name) {
  return h("a", { class: "name", href: address(page, { name }) }, name || "(no name)");
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export const badge = (text, tone = "plain") => h("span", { class: `badge ${tone}` }, text);

/** @param {string} text */
export const faint = (text) => h("span", { class: "faint" }, text);

/**
 * @param {string[]} names
 * @param {number} total How many there are, named or not.
 */
export function topicLinks(names, total) {
  if (total === 0) return [faint(NONE)];
  const links = names.flatMap((name, i) => [
    i > 0 && ", ",
    h("a", { href: address("topic", { name }) }, name),
  ]);
  return [...links, total > names.length && faint(` and ${count(total - names.length)} more`)];
}

/**
 * One large figure, for a list of class `figures`.
 * @param {string} label
 * @param {Child} value
 * @param {Child} note
 */
export function figure(label, value, note = null) {
  return h("div", {}, h("dt", {}, label), h("dd", {}, value), h("dd", { class: "note" }, note));
}

/**
 * @param {string | null} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return h("section", { class: "card" }, title && h("h2", {}, title), children);
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function nothing(title, ...advice) {
  return h("div", { class: "nothing" }, h("strong", {}, title), h("p", {}, advice));
}

/**
 * Links to a page's parts, and the part that its address names.
 * @param {import("./visit.js").Visit} visit
 * @param {Record<string, () => Child>} parts By their labels.
 */
export function tabs(visit, parts) {
  const labels = Object.keys(parts);
  const slug = (/** @type {string} */ label) => label.toLowerCase().replaceAll(" ", "-");
  const chosen = labels.find((label) => slug(label) === visit.parameters.get("tab")) ?? labels[0];
  const links = labels.map((label) => {
    const href = address(visit.page, { name: visit.name, tab: slug(label) });
    return h("a", { href, "aria-current": label === chosen && "true" }, label);
  });
  return card(null, h("nav", { class: "tabs", "aria-label": "Details" }, links), parts[chosen]());
}
