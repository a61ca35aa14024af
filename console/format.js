// Numbers and times, as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const NONE = "–";

/** @param {number | null} number */
export const count = (number) => (number === null ? NONE : whole.format(number));

/** @param {number} number */
export const compact = (number) => short.format(number);

/** @param {number} number */
export const rate = (number) => `${compact(number)}/s`;

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let unit = 0;
  for (; size >= 999.5 && unit < units.length - 1; ++unit) size /= 1000;
  return `${precise.format(size)} ${units[unit]}`;
}

/** @param {number} size */
export const byteRate = (size) => `${bytes(size)}/s`;

/** @type {[string, number][]} */
const SPANS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/**
 * In its two largest units.
 * @param {number | null} seconds
 */
export function duration(seconds) {
  if (seconds === null) return NONE;
  const largest = SPANS.findIndex(([, length]) => seconds >= length);
  if (largest < 0) return seconds > 0 ? "< 1 s" : "0 s";
  const parts = SPANS.slice(largest, largest + 2).map(([unit, length], index) => {
    const number = Math.floor((index === 0 ? seconds : seconds % SPANS[largest][1]) / length);
    return number > 0 ? `${count(number)} ${unit}` : "";
  });
  return parts.join(" ").trim();
}

/**
 * @param {number} number
 * @param {number} digits
 */
const padded = (number, digits = 2) => String(number).padStart(digits, "0");

/**
 * In the reader's time zone.
 * @param {number} milliseconds
 */
export function clock(milliseconds) {
  const date = new Date(milliseconds);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map((part) => padded(part)).join(":");
}

/**
 * A record's timestamp, which is whatever its producer said.
 * @param {number} milliseconds
 */
export function moment(milliseconds) {
  const date = new Date(milliseconds);
  if (milliseconds < 0) return NONE;
  if (Number.isNaN(date.getTime())) return "out of range";
  const day = `${date.getFullYear()}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`;
  return `${day} ${clock(milliseconds)}.${padded(date.getMilliseconds(), 3)}`;
}
