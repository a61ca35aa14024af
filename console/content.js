// A record's bytes, made readable.

import { h } from "./dom.js";
import { bytes } from "./format.js";
import { faint } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{ size: number, cut: boolean, text?: string, hex?: string } | null} Content */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s"{}[\],:]+/g;
const MOST_TOKENS = 50_000;
const DEEPEST_INDENT = 32;
const LINE_LENGTH = 240;
const MOST_DUMPED_BYTES = 16_384;

/**
 * The tokens of a JSON object or array, as they were written; null for any other text. Parsing only checks it,
 * since parsed values would round large numbers and lose repeated keys.
 * @param {string} text
 */
function jsonTokens(text) {
  try {
    return typeof JSON.parse(text) === "object" ? text.match(TOKEN) : null;
  } catch {
    return null;
  }
}

/**
 * @param {string} token
 * @param {string | undefined} next
 */
function coloured(token, next) {
  if (/^[{}[\],:]/.test(token)) return token;
  return h("span", { class: next === ":" ? "field" : token.startsWith('"') ? "string" : "literal" }, token);
}

/** @param {string[]} tokens */
function indented(tokens) {
  let depth = 0;
  const opens = (/** @type {string} */ token) => token === "{" || token === "[";
  const closes = (/** @type {string} */ token) => token === "}" || token === "]";
  return tokens.flatMap((token, i) => {
    const next = tokens[i + 1];
    depth += Number(opens(token)) - Number(closes(next));
    const breaks = token === "," || opens(token) !== closes(next);
    const gap = breaks ? `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}` : token === ":" && " ";
    return [coloured(token, next), gap];
  });
}

/** @param {string} hex */
const pairs = (hex) => hex.match(/../g) ?? [];

/** @param {string} hex */
function dump(hex) {
  const letter = (/** @type {string} */ pair) =>
    pair >= "20" && pair < "7f" ? String.fromCharCode(parseInt(pair, 16)) : "·";
  const rows = (hex.match(/.{1,32}/g) ?? []).map(pairs);
  return rows.flatMap((row, i) => [
    faint((i * 16).toString(16).padStart(6, "0")),
    `  ${row.join(" ").padEnd(47)}  `,
    h("span", { class: "string" }, `${row.map(letter).join("")}\n`),
  ]);
}

/**
 * The start of it, on one line.
 * @param {Content} content
 * @returns {Child[]}
 */
export function line(content) {
  if (content === null) return [faint("null")];
  if (content.size === 0) return [faint("empty")];
  if (content.text === undefined) {
    return [
      h("span", { class: "literal" }, "hex "),
      pairs(content.hex?.slice(0, LINE_LENGTH) ?? "").join(" "),
    ];
  }
  return [content.text.replace(/\s+/g, " ").slice(0, LINE_LENGTH)];
}

/**
 * All of it that the broker sent.
 * @param {Content} content
 * @returns {Child[]}
 */
export function block(content) {
  if (content === null || content.size === 0) return [h("pre", {}, line(content))];
  const { text, hex = "", size } = content;
  if (text === undefined) {
    const cut = size > MOST_DUMPED_BYTES && faint(`Only the first ${bytes(MOST_DUMPED_BYTES)} is shown.`);
    return [h("pre", { class: "dump", tabindex: 0 }, dump(hex.slice(0, 2 * MOST_DUMPED_BYTES))), cut];
  }
  const tokens = jsonTokens(text);
  const body = tokens && tokens.length <= MOST_TOKENS ? indented(tokens) : text;
  return [h("pre", { tabindex: 0 }, body), content.cut && faint("Only its start is shown.")];
}
