import { messageBrowser } from "../browser.js";
import { charts } from "../chart.js";
import { fill, h, refill } from "../dom.js";
import { count, duration, NONE } from "../format.js";
import { pagedTable } from "../table.js";
import { badge, card, faint, figure, heading, link, nothing, tabs, topicLinks } from "../widgets.js";
import { memberTable } from "./groups.js";

/** @typedef {{ ready: number, in_flight: number, waiting: number, oldest_seconds: number | null }} Jobs */

/**
 * @typedef {object} Queue
 * @property {string} name
 * @property {boolean} route
 * @property {boolean} paused
 * @property {number} workers
 * @property {string[]} topics The first few.
 * @property {number} topic_count
 * @property {Jobs} jobs
 * @property {number} dead
 * @property {string | null} dead_letter_topic Null until there is one.
 */

/** @typedef {{ topic: string, partition: number, start: number, jobs: Jobs }} Lane */

/** @type {import("../table.js").Column<{ jobs: Jobs }>[]} */
const JOB_COLUMNS = [
  { title: "Ready", kind: "number", cell: ({ jobs }) => count(jobs.ready) },
  { title: "In flight", kind: "number extra", cell: ({ jobs }) => count(jobs.in_flight) },
  { title: "Waiting", kind: "number extra", cell: ({ jobs }) => count(jobs.waiting) },
  {
    title: "Oldest job",
    kind: "number",
    cell: ({ jobs }) => (jobs.oldest_seconds === null ? faint(NONE) : duration(jobs.oldest_seconds)),
  },
];

/** @param {Queue} queue */
const marks = ({ route, paused }) => [route && badge("route"), paused && badge("Paused", "warn")];

/** @type {import("../table.js").Column<Queue>[]} */
const QUEUE_COLUMNS = [
  { title: "Queue", cell: (queue) => [link("queue", queue.name), ...marks(queue)] },
  { title: "Topics", kind: "extra", cell: (queue) => topicLinks(queue.topics, queue.topic_count) },
  {
    title: "Workers",
    kind: "number extra",
    cell: (queue) => (queue.route ? faint(NONE) : count(queue.workers)),
  },
  ...JOB_COLUMNS,
  { title: "Dead", kind: "number", cell: ({ dead }) => (dead > 0 ? badge(count(dead), "bad") : "0") },
];

/** @type {import("../table.js").Column<Lane>[]} */
const LANE_COLUMNS = [
  { title: "Partition", cell: (row) => [link("topic", row.topic), ` / ${row.partition}`] },
  { title: "Finished before", kind: "number extra", cell: (row) => String(row.start) },
  ...JOB_COLUMNS,
];

/** @type {import("../message.js").Remark} */
function causeOfDeath({ headers }) {
  const cause = headers.findLast(({ name }) => name?.text === "__dlq.errors.message")?.value?.text;
  return cause && badge(cause.split(":")[0], "bad");
}

/** @param {import("../visit.js").Visit} visit */
function deadLetters(visit) {
  const holder = h("div");
  /** @type {string | null | undefined} */
  let shown;
  visit.keep(async () => {
    if (shown) return;
    /** @type {Queue} */
    const { dead_letter_topic: topic } = await visit.get("queue", { name: visit.name });
    if (topic === shown) return;
    shown = topic;
    if (!topic) return fill(holder, nothing("No dead letters"));
    const note = [
      "All that is in ",
      link("topic", topic),
      ", where letters stay after a redrive or a purge.",
    ];
    fill(holder, h("p", { class: "preface faint" }, note), messageBrowser(visit, topic, causeOfDeath));
  });
  return holder;
}

/** @param {import("../visit.js").Visit} visit */
export function queuesPage(visit) {
  const start = h("code", {}, "daftar queue work invoices --topic jobs -- ./bill");
  const empty = () => nothing("No queues yet", "Start a worker with ", start);
  const list = pagedTable(visit, {
    resource: "queues",
    columns: QUEUE_COLUMNS,
    empty,
    filter: "Find a queue",
  });
  return [heading("Queues"), card(null, list)];
}

/** @param {import("../visit.js").Visit} visit */
export function queuePage(visit) {
  const query = { group: visit.name };
  const list = h("dl", { class: "figures" });
  const aside = h("span");
  visit.keep(async () => {
    /** @type {Queue} */
    const queue = await visit.get("queue", { name: visit.name });
    const { jobs } = queue;
    refill(aside, marks(queue));
    refill(
      list,
      figure("Ready", count(jobs.ready), "due, and not handed out"),
      figure("In flight", count(jobs.in_flight), "being worked on"),
      figure("Waiting", count(jobs.waiting), "on a delay or a retry"),
      figure("Oldest job", duration(jobs.oldest_seconds), "since it became due"),
      figure("Dead", count(queue.dead), "not redriven or purged"),
    );
  });
  const empty = () => nothing("No worker has asked for a job yet");
  return [
    heading(visit.name, { within: "Queues", aside }),
    list,
    charts(visit, ["backlog"], query),
    tabs(visit, {
      Partitions: () =>
        pagedTable(visit, { resource: "queue-partitions", query, columns: LANE_COLUMNS, empty }),
      "Dead letters": () => deadLetters(visit),
      Workers: () => memberTable(visit),
    }),
  ];
}
