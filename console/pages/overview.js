import { charts } from "../chart.js";
import { h, refill } from "../dom.js";
import { bytes, count, duration, plural } from "../format.js";
import { table } from "../table.js";
import { badge, card, figure, heading } from "../widgets.js";
import { GROUP_COLUMNS, noGroups } from "./groups.js";
import { noTopics, TOPIC_COLUMNS } from "./topics.js";

/**
 * @typedef {object} Broker
 * @property {number} uptime_seconds
 * @property {number} memory_bytes
 * @property {number} connections
 * @property {number} disk_capacity_bytes
 * @property {number} disk_available_bytes
 * @property {number} disk_limit_bytes Negative if there is none.
 * @property {boolean} disk_full
 */

/**
 * @typedef {object} Overview
 * @property {string} version
 * @property {number} topics
 * @property {number} partitions
 * @property {number} bytes
 * @property {number} groups
 * @property {number} empty_groups
 * @property {Broker | null} broker Null without the right to describe the cluster.
 */

const FEW = 6;

/** @param {Overview} overview */
function figures({ topics, partitions, groups, empty_groups: empty, bytes: stored, broker }) {
  const limit = broker && broker.disk_limit_bytes > 0 && `limit ${bytes(broker.disk_limit_bytes)}`;
  const all = [
    figure("Topics", count(topics), plural(partitions, "partition")),
    figure("Groups", count(groups), `${count(groups - empty)} with members`),
    figure("Stored", bytes(stored), limit || "in topics"),
  ];
  if (!broker) return all;
  return all.concat(
    figure("Disk free", bytes(broker.disk_available_bytes), `of ${bytes(broker.disk_capacity_bytes)}`),
    figure("Connections", count(broker.connections), "from clients"),
    figure("Memory", bytes(broker.memory_bytes), "resident"),
  );
}

/**
 * The first few rows of a list.
 * @template Row
 * @param {import("../visit.js").Visit} visit
 * @param {string} resource
 * @param {string} order
 * @param {import("../table.js").Column<Row>[]} columns
 * @param {() => Node} empty
 */
function leaders(visit, resource, order, columns, empty) {
  const holder = h("div", { class: "scroller" });
  visit.keep(async () => {
    /** @type {{ items: (Row & { internal?: boolean })[] }} */
    const { items } = await visit.get(resource, { order, limit: FEW });
    const rows = items.filter((row) => !row.internal);
    refill(holder, rows.length > 0 ? table(columns, rows) : empty());
  });
  return holder;
}

/** @param {import("../visit.js").Visit} visit */
export function overviewPage(visit) {
  const aside = h("span", { class: "faint" });
  const list = h("dl", { class: "figures" });
  visit.keep(async () => {
    /** @type {Overview} */
    const overview = await visit.get("overview");
    const { version, broker } = overview;
    const uptime = broker && ` · up ${duration(broker.uptime_seconds)} `;
    refill(
      aside,
      `Version ${version}`,
      uptime,
      broker?.disk_full && badge("Disk full: producers are refused", "bad"),
    );
    refill(list, figures(overview));
  });
  const { name: topic, rate, size } = TOPIC_COLUMNS;
  const { name: group, state, records, behind } = GROUP_COLUMNS;
  return [
    heading("Overview", { aside }),
    list,
    charts(visit, ["bytes", "lag"]),
    h(
      "div",
      { class: "row" },
      card("Busiest topics", leaders(visit, "topics", "rate", [topic, rate, size], noTopics)),
      card(
        "Groups furthest behind",
        leaders(visit, "groups", "lag", [group, state, records, behind], noGroups),
      ),
    ),
  ];
}
