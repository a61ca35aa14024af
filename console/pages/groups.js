import { charts } from "../chart.js";
import { h, refill } from "../dom.js";
import { count, duration, NONE, plural } from "../format.js";
import { pagedTable } from "../table.js";
import { badge, card, faint, figure, heading, link, nothing, tabs, topicLinks } from "../widgets.js";

/** @typedef {{ records: number, seconds: number | null, margin_seconds: number | null, lost: number }} Lag */

/**
 * @typedef {object} Group
 * @property {string} name
 * @property {"classic" | "consumer" | "share"} type
 * @property {string} state
 * @property {boolean} paused
 * @property {number} members
 * @property {string[]} topics The first few.
 * @property {number} topic_count
 * @property {Lag | null} lag Null if it reads no topic.
 */

/**
 * @typedef {object} Position
 * @property {string} topic
 * @property {number} partition
 * @property {number | null} committed
 * @property {number} end
 * @property {Lag} lag
 */

/**
 * @typedef {object} Member
 * @property {string} id
 * @property {string | null} instance
 * @property {string} client
 * @property {string} host
 * @property {{ topic: string, partitions: number[] }[]} assignment
 */

const SOON_SECONDS = 3600;

/** @param {Group} group */
function stateOf({ state, paused }) {
  if (paused) return badge("Paused", "warn");
  if (state === "Stable" || state === "Empty") return badge(state, state === "Stable" ? "good" : "plain");
  return badge("Rebalancing", "warn");
}

/** @param {{ lag: Lag | null }} row */
function margin({ lag }) {
  if (lag?.lost) return badge(`${count(lag.lost)} lost`, "bad");
  const seconds = lag?.margin_seconds ?? null;
  return seconds !== null && seconds < SOON_SECONDS
    ? badge(duration(seconds), "warn")
    : faint(duration(seconds));
}

/** @satisfies {Record<string, import("../table.js").Column<{ lag: Lag | null }>>} */
const LAG_COLUMNS = {
  records: { title: "Lag", kind: "number", cell: ({ lag }) => (lag ? count(lag.records) : faint(NONE)) },
  behind: {
    title: "Behind by",
    kind: "number",
    cell: ({ lag }) => (lag?.records ? duration(lag.seconds) : faint(NONE)),
  },
  margin: { title: "Until retention", kind: "number extra", cell: margin },
};

/** @satisfies {Record<string, import("../table.js").Column<Group>>} */
export const GROUP_COLUMNS = {
  name: {
    title: "Group",
    cell: ({ name, type }) =>
      type === "share" ? [link("queue", name), badge("queue")] : link("group", name),
  },
  state: { title: "State", cell: stateOf },
  topics: { title: "Topics", kind: "extra", cell: (group) => topicLinks(group.topics, group.topic_count) },
  members: { title: "Members", kind: "number extra", cell: (group) => count(group.members) },
  ...LAG_COLUMNS,
};

/** @type {import("../table.js").Column<Position>[]} */
const POSITION_COLUMNS = [
  { title: "Partition", cell: (row) => [link("topic", row.topic), ` / ${row.partition}`] },
  { title: "Committed", kind: "number", cell: (row) => String(row.committed ?? NONE) },
  { title: "End", kind: "number extra", cell: (row) => String(row.end) },
  ...Object.values(LAG_COLUMNS),
];

/**
 * As in `0–3, 7`.
 * @param {number[]} ascending
 */
function runs(ascending) {
  const parts = ascending.map((number, i) => {
    if (ascending[i - 1] !== number - 1) return `${i > 0 ? ", " : ""}${number}`;
    return ascending[i + 1] === number + 1 ? "" : `–${number}`;
  });
  return parts.join("");
}

/** @param {Member} member */
function assignmentOf({ assignment }) {
  if (assignment.length === 0) return faint("Nothing");
  return assignment.map(({ topic, partitions }) =>
    h("div", {}, link("topic", topic), ` / ${runs(partitions)}`),
  );
}

/** @type {import("../table.js").Column<Member>[]} */
const MEMBER_COLUMNS = [
  {
    title: "Client",
    cell: (row) => [h("span", { class: "name" }, row.client), row.instance && badge(row.instance)],
  },
  { title: "Host", cell: (row) => row.host },
  { title: "Assigned", cell: assignmentOf },
  { title: "Member id", kind: "extra", cell: (row) => h("code", { class: "faint" }, row.id) },
];

export const noGroups = () => nothing("No groups yet", "A group appears when its first consumer joins.");

/** @param {import("../visit.js").Visit} visit */
export function memberTable(visit) {
  const empty = () => nothing("Nobody is connected");
  return pagedTable(visit, {
    resource: "members",
    query: { group: visit.name },
    columns: MEMBER_COLUMNS,
    empty,
  });
}

/** @param {import("../visit.js").Visit} visit */
export function groupsPage(visit) {
  const columns = Object.values(GROUP_COLUMNS);
  const list = pagedTable(visit, { resource: "groups", columns, empty: noGroups, filter: "Find a group" });
  return [heading("Groups"), card(null, list)];
}

/** @param {import("../visit.js").Visit} visit */
export function groupPage(visit) {
  const query = { group: visit.name };
  const list = h("dl", { class: "figures" });
  const aside = h("span");
  visit.keep(async () => {
    /** @type {Group} */
    const group = await visit.get("group", { name: visit.name });
    const { lag } = group;
    refill(aside, stateOf(group));
    refill(
      list,
      figure("Members", count(group.members), `${group.type} protocol`),
      figure("Lag", count(lag?.records ?? null), `records, in ${plural(group.topic_count, "topic")}`),
      figure("Behind by", duration(lag?.seconds ?? null), "its oldest unread record"),
      figure("Until retention", duration(lag?.margin_seconds ?? null), "takes an unread record"),
      figure("Lost", count(lag?.lost ?? null), "taken by retention unread"),
    );
  });
  const empty = () => nothing("It has committed no offsets");
  return [
    heading(visit.name, { within: "Groups", aside }),
    list,
    charts(visit, ["lag"], query),
    tabs(visit, {
      Offsets: () => pagedTable(visit, { resource: "offsets", query, columns: POSITION_COLUMNS, empty }),
      Members: () => memberTable(visit),
    }),
  ];
}
