import { messageBrowser } from "../browser.js";
import { charts } from "../chart.js";
import { h, refill } from "../dom.js";
import { bytes, count, duration, NONE, rate } from "../format.js";
import { pagedTable } from "../table.js";
import { badge, card, faint, figure, heading, link, nothing, tabs } from "../widgets.js";
import { GROUP_COLUMNS } from "./groups.js";

/**
 * @typedef {object} Topic
 * @property {string} name
 * @property {boolean} internal
 * @property {number} partitions
 * @property {number} records The offsets between start and end, which compaction and markers make too many.
 * @property {number} bytes
 * @property {number} rate
 * @property {{ compact: boolean, delete: boolean, retention_ms: number, retention_bytes: number } | null} cleanup
 */

/** @typedef {Topic & { id: string, most_browsed: number }} TopicDetails */
/** @typedef {{ index: number, start: number, stable: number, end: number, bytes: number }} Partition */
/** @typedef {{ key: string, value: string | null, source: "topic" | "broker" | "default" }} Setting */

/** @param {Topic} topic */
function retention({ cleanup }) {
  if (!cleanup) return NONE;
  const limits = [
    cleanup.delete && cleanup.retention_ms >= 0 && duration(cleanup.retention_ms / 1000),
    cleanup.delete && cleanup.retention_bytes >= 0 && bytes(cleanup.retention_bytes),
    cleanup.compact && "Compacted",
  ];
  return limits.filter(Boolean).join(" · ") || "For ever";
}

/** @satisfies {Record<string, import("../table.js").Column<Topic>>} */
export const TOPIC_COLUMNS = {
  name: { title: "Topic", cell: (topic) => [link("topic", topic.name), topic.internal && badge("internal")] },
  partitions: { title: "Partitions", kind: "number extra", cell: (topic) => count(topic.partitions) },
  records: { title: "Records", kind: "number extra", cell: (topic) => count(topic.records) },
  rate: {
    title: "Written",
    kind: "number",
    cell: (topic) => (topic.rate > 0 ? rate(topic.rate) : faint(NONE)),
  },
  size: { title: "Size", kind: "number", cell: (topic) => bytes(topic.bytes) },
  retention: { title: "Retention", kind: "number extra", cell: retention },
};

/** @type {import("../table.js").Column<Partition>[]} */
const PARTITION_COLUMNS = [
  {
    title: "Partition",
    cell: (row) => [h("span", {}, String(row.index)), row.stable < row.end && badge("open transaction")],
  },
  { title: "Start", kind: "number", cell: (row) => String(row.start) },
  { title: "End", kind: "number", cell: (row) => String(row.end) },
  { title: "Records", kind: "number extra", cell: (row) => count(row.end - row.start) },
  { title: "Size", kind: "number", cell: (row) => bytes(row.bytes) },
];

/** @type {import("../table.js").Column<Setting>[]} */
const SETTING_COLUMNS = [
  { title: "Setting", cell: (row) => h("code", {}, row.key) },
  { title: "Value", cell: (row) => h("code", {}, row.value ?? NONE) },
  { title: "Set by", cell: (row) => (row.source === "topic" ? badge("topic", "good") : faint(row.source)) },
];

export const noTopics = () =>
  nothing("No topics yet", "Make one with ", h("code", {}, "daftar topic create orders"));

/** @param {import("../visit.js").Visit} visit */
export function topicsPage(visit) {
  const columns = Object.values(TOPIC_COLUMNS);
  const list = pagedTable(visit, { resource: "topics", columns, empty: noTopics, filter: "Find a topic" });
  return [heading("Topics"), card(null, list)];
}

/** @param {import("../visit.js").Visit} visit */
export function topicPage(visit) {
  const query = { topic: visit.name };
  const list = h("dl", { class: "figures" });
  const aside = h("code", { class: "faint extra" });
  visit.keep(async () => {
    /** @type {TopicDetails} */
    const topic = await visit.get("topic", { name: visit.name });
    refill(aside, topic.id);
    refill(
      list,
      figure("Partitions", count(topic.partitions)),
      figure("Records", count(topic.records), topic.cleanup?.compact && "at most, as it is compacted"),
      figure("Size", bytes(topic.bytes)),
      figure("Retention", retention(topic)),
    );
  });
  const { name, state, members, records, behind, margin } = GROUP_COLUMNS;
  const readers = [name, state, members, records, behind, margin];
  const noReaders = () => nothing("No group reads this topic");
  const empty = () => null;
  return [
    heading(visit.name, { within: "Topics", aside }),
    list,
    charts(visit, ["records", "bytes"], query),
    tabs(visit, {
      Messages: () => messageBrowser(visit, visit.name),
      Partitions: () =>
        pagedTable(visit, { resource: "partitions", query, columns: PARTITION_COLUMNS, empty }),
      Groups: () => pagedTable(visit, { resource: "groups", query, columns: readers, empty: noReaders }),
      Settings: () =>
        pagedTable(visit, { resource: "topic-settings", query, columns: SETTING_COLUMNS, empty }),
    }),
  ];
}
