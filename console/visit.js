// One stay on one page: its address, and its requests, which all end when the reader moves on.

import { fill, fixture } from "./dom.js";

/** @typedef {Record<string, string | number | null | undefined>} Query */

const REFRESH_MS = 2500;

/** @param {Query} query */
function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/**
 * @param {string} page
 * @param {Query} query
 */
export const address = (page, query = {}) => `#/${page}${encode(query)}`;

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

export class Visit {
  #ending = new AbortController();
  /** @type {Map<unknown, string>} */
  #troubles = new Map();

  constructor() {
    const [page, query] = location.hash.replace(/^#\/?/, "").split("?", 2);
    this.page = page;
    this.parameters = new URLSearchParams(query);
    this.#report(null, null);
  }

  /** Of the topic, group or queue that the page is about. */
  get name() {
    return this.parameters.get("name") ?? "";
  }

  end() {
    this.#ending.abort();
  }

  /**
   * Puts the page's state in its address, so that it can be shared, reloaded and come back to.
   * @param {Query} changes
   */
  remember(changes) {
    const query = { ...Object.fromEntries(this.parameters), ...changes };
    this.parameters = new URLSearchParams(encode(query));
    if (!this.#ending.signal.aborted) history.replaceState(null, "", address(this.page, query));
  }

  /**
   * @param {string} resource
   * @param {Query} query
   * @returns {Promise<any>}
   */
  async get(resource, query = {}) {
    // Unlike the document's own address, this one has no user name in it, which `fetch` would refuse.
    const url = new URL(`api/${resource}${encode(query)}`, location.origin + location.pathname);
    const response = await fetch(url, { signal: this.#ending.signal }).catch(() => {
      throw new Error("the broker cannot be reached");
    });
    if (!response.ok) throw new Error((await response.text()).trim() || response.statusText);
    return response.json();
  }

  /**
   * Runs `refresh`, and shows its failure until it next succeeds.
   * @param {() => Promise<void>} refresh
   */
  async attempt(refresh) {
    this.#report(refresh, await refresh().then(() => null, reason));
  }

  /**
   * Runs `refresh` now, and again for as long as the page is in sight.
   * @param {() => Promise<void>} refresh
   */
  async keep(refresh, everyMs = REFRESH_MS) {
    for (let first = true; !this.#ending.signal.aborted; first = false) {
      if (first || !document.hidden) await this.attempt(refresh);
      await new Promise((resolve) => setTimeout(resolve, everyMs));
    }
  }

  /**
   * @param {unknown} source
   * @param {string | null} trouble
   */
  #report(source, trouble) {
    if (this.#ending.signal.aborted) return;
    if (trouble) this.#troubles.set(source, trouble);
    else this.#troubles.delete(source);
    const [first = ""] = this.#troubles.values();
    const banner = fixture("#trouble");
    if (banner.textContent !== first) fill(banner, first);
    banner.hidden = !first;
  }
}
