// Chooses the page by the address's fragment, and keeps the frame around it.

import { fill, fixture, h } from "./dom.js";
import { groupPage, groupsPage } from "./pages/groups.js";
import { overviewPage } from "./pages/overview.js";
import { queuePage, queuesPage } from "./pages/queues.js";
import { topicPage, topicsPage } from "./pages/topics.js";
import { address, Visit } from "./visit.js";
import { heading } from "./widgets.js";

/** @type {Map<string, { section: string, build: (visit: Visit) => import("./dom.js").Child[] }>} */
const PAGES = new Map([
  ["", { section: "", build: overviewPage }],
  ["topics", { section: "topics", build: topicsPage }],
  ["topic", { section: "topics", build: topicPage }],
  ["groups", { section: "groups", build: groupsPage }],
  ["group", { section: "groups", build: groupPage }],
  ["queues", { section: "queues", build: queuesPage }],
  ["queue", { section: "queues", build: queuePage }],
]);

const missingPage = () => [heading("No such page"), h("a", { href: address("") }, "Go to the overview")];

/** @param {Visit} visit */
function show(visit) {
  const page = PAGES.get(visit.page);
  fill(fixture("main"), (page?.build ?? missingPage)(visit));
  document.title = `${fixture("h1").textContent} · Daftar`;
  for (const link of fixture(".masthead nav").children) {
    link.ariaCurrent = page && link.getAttribute("href") === address(page.section) ? "page" : null;
  }
  visit.attempt(async () => fill(fixture("#user"), (await visit.get("session")).user));
  return visit;
}

// The system's theme holds until the reader picks the other one.
function offerThemes() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  fixture("#theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = system === "dark" ? "light" : "dark";
    root.dataset.theme = root.dataset.theme === other ? "" : other;
    localStorage.setItem("theme", root.dataset.theme);
  });
}

let current = show(new Visit());
addEventListener("hashchange", () => {
  const next = new Visit();
  const samePage = next.page === current.page && next.name === current.name;
  // Another tab starts empty, and the window must not jump meanwhile.
  fixture("main").style.minHeight = samePage ? `${scrollY + innerHeight - fixture("main").offsetTop}px` : "";
  current.end();
  current = show(next);
  const tab = samePage ? document.querySelector(".tabs [aria-current]") : null;
  (tab instanceof HTMLElement ? tab : fixture("main")).focus({ preventScroll: true });
  if (!samePage) scrollTo(0, 0);
});
offerThemes();
