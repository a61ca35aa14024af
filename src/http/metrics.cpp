#include "metrics.h"

#include "daftar/broker/api_names.h"
#include "daftar/catalog/catalog.h"
#include "daftar/storage/store.h"
#include "exposition.h"
#include "process.h"
#include "text.h"

namespace daftar::http {
namespace {

using meters::Event;

void add_process(Exposition& out) {
  const ProcessUsage usage = process_usage();
  out.gauge("process_start_time_seconds", "When the process started, since the Unix epoch.")
      .add(usage.started_at);
  out.counter("process_cpu_seconds_total", "User and system CPU time.").add(usage.cpu_seconds);
  out.gauge("process_resident_memory_bytes", "Resident memory.").add(usage.resident_bytes);
  out.gauge("process_virtual_memory_bytes", "Virtual memory.").add(usage.virtual_bytes);
  out.gauge("process_open_fds", "Open file descriptors.").add(usage.open_descriptors);
  out.gauge("process_max_fds", "The limit on open file descriptors.").add(usage.max_descriptors);
}

void add_connections(Exposition& out, const meters::Readings& readings) {
  out.gauge("daftar_connections", "Open connections of Kafka clients.").add(readings.open_connections());
  out.counter("daftar_connections_accepted_total", "Connections accepted.")
      .add(readings[Event::kConnectionOpened]);
  out.counter("daftar_connections_refused_total", "Connections turned away at a limit.")
      .add(readings[Event::kConnectionRefused]);
  out.counter("daftar_bad_requests_total", "Requests that cost their senders the connection.")
      .add(readings[Event::kBadRequest]);
  out.counter("daftar_failed_logins_total", "Logins refused, on any listener and over HTTP.")
      .add(readings[Event::kFailedLogin]);
}

void add_requests(Exposition& out, const meters::Readings& readings) {
  const auto durations = out.histogram("daftar_request_duration_seconds",
                                       "From a request's start until its reply may leave, waiting included.");
  for (const auto& [key, taken] : readings.requests) durations.add(taken, {{"api", broker::api_name(key)}});
  const auto errors = out.counter("daftar_request_errors_total",
                                  "Replies with an error, by the first of Kafka's codes in each.");
  for (const auto& [kind, times] : readings.errors)
    errors.add(times, {{"api", broker::api_name(kind.first)}, {"code", std::to_string(raw(kind.second))}});
  out.histogram("daftar_sync_duration_seconds", "How long the journal takes to write and sync a round.")
      .add(readings.rounds);
}

void add_disk(Exposition& out, broker::Services& services) {
  const storage::VolumeSpace volume = services.store.volume();
  out.gauge("daftar_disk_capacity_bytes", "The size of the data volume.").add(volume.capacity);
  out.gauge("daftar_disk_available_bytes", "Free space on the data volume.").add(volume.available);
  out.gauge("daftar_disk_full", "1 while producers are refused for want of room.").add(services.store.full());
  if (const std::int64_t limit = services.catalog.broker_config()->disk_max_bytes; limit > 0)
    out.gauge("daftar_disk_limit_bytes", "The most that the data directory may hold.").add(limit);
}

void add_topics(Exposition& out, const View& view) {
  const auto partitions = out.gauge("daftar_topic_partitions", "A topic's partitions.");
  const auto size = out.gauge("daftar_topic_size_bytes", "What a topic's records take, as stored.");
  const auto records_in = out.counter("daftar_topic_written_records_total", "Records appended to a topic.");
  const auto bytes_in = out.counter("daftar_topic_written_bytes_total", "Bytes appended to a topic.");
  const auto bytes_out = out.counter("daftar_topic_fetched_bytes_total", "Bytes of a topic sent to clients.");
  for (const partition::TopicPtr& topic : view.topics()) {
    const Exposition::Labels labels{{"topic", topic->name}};
    const partition::Traffic traffic = traffic_of(*topic);
    partitions.add(topic->partitions.size(), labels);
    size.add(size_of(*topic), labels);
    records_in.add(traffic.records_in, labels);
    bytes_in.add(traffic.bytes_in, labels);
    bytes_out.add(traffic.bytes_out, labels);
  }
}

void add_groups(Exposition& out, const View& view) {
  const auto info = out.gauge("daftar_group_info", "Always 1, with a group's type and state.");
  const auto paused = out.gauge("daftar_group_paused", "1 while a group is paused.");
  for (const GroupListing& group : view.groups().reply) {
    const std::string name = shown(group.group_id);
    info.add(1, {{"group", name}, {"type", group.group_type}, {"state", group.group_state}});
    paused.add(view.services.catalog.group_config(group.group_id)->paused, {{"group", name}});
  }
}

void add_lag(Exposition& out, const View& view) {
  const auto records =
      out.gauge("daftar_group_lag_records", "Records of a topic that a group has yet to read.");
  const auto behind = out.gauge("daftar_group_lag_seconds", "The age of the oldest of those records.");
  const auto margin =
      out.gauge("daftar_group_retention_margin_seconds",
                "The least time until retention takes a record that a group has yet to read.");
  const auto lost = out.counter("daftar_group_lost_records_total", "Records that retention took unread.");
  for (const broker::GroupLag& group : view.lags().reply) {
    for (const broker::GroupLag& lag : by_topic(group)) {
      const Exposition::Labels labels{{"group", shown(lag.group)},
                                      {"topic", lag.partitions.front().topic->name}};
      records.add(lag.records, labels);
      if (lag.behind) behind.add(seconds_in(*lag.behind), labels);
      if (lag.until_retention) margin.add(seconds_in(*lag.until_retention), labels);
      lost.add(lag.lost, labels);
    }
  }
}

void add_queues(Exposition& out, const View& view) {
  const auto workers = out.gauge("daftar_queue_workers", "Workers with a session open.");
  const auto dead =
      out.gauge("daftar_queue_dead_letters", "Dead letters that were neither redriven nor purged.");
  const auto ready = out.gauge("daftar_queue_ready_jobs", "Jobs that are due and not handed out.");
  const auto in_flight = out.gauge("daftar_queue_in_flight_jobs", "Jobs that workers hold.");
  const auto waiting = out.gauge("daftar_queue_waiting_jobs", "Jobs that wait on a delay or a retry.");
  const auto age = out.gauge("daftar_queue_oldest_job_seconds",
                             "How long the oldest job that is ready or in flight has been due.");
  const Timestamp now = view.services.environment.clock.wall();
  for (const queue::Status& status : view.queues().reply) {
    Exposition::Labels labels{{"queue", shown(status.name)}, {"kind", status.route ? "route" : "group"}};
    if (!status.route) workers.add(status.workers, labels);
    dead.add(status.dead, labels);
    labels.push_back({"topic"});
    for (const auto& [topic, jobs] : by_topic(status)) {
      labels.back().value = topic;
      ready.add(jobs.ready, labels);
      in_flight.add(jobs.in_flight, labels);
      waiting.add(jobs.waiting, labels);
      age.add(seconds_in(jobs.age_at(now).value_or(Millis{0})), labels);
    }
  }
}

}  // namespace

Response scrape(const View& view) {
  Exposition out;
  out.gauge("daftar_build_info", "Always 1.").add(1, {{"version", DAFTAR_VERSION}});
  if (view.sees(acl::kCluster)) {
    const meters::Readings readings = meters::read();
    add_process(out);
    add_connections(out, readings);
    add_requests(out, readings);
    add_disk(out, view.services);
  }
  add_topics(out, view);
  add_groups(out, view);
  add_lag(out, view);
  add_queues(out, view);
  return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(out).text()};
}

}  // namespace daftar::http
