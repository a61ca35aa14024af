// Those who read what the broker itself writes: dead letters, and a route's copies.

#include "clients/calls.h"
#include "clients/clients.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

// Follows a topic that loses nothing, and that may not be there yet.
class Tail {
 public:
  using OnRecord = std::function<void(std::int32_t partition, const TestRecord&)>;

  Tail(std::string topic, OnRecord on_record) : topic_(std::move(topic)), on_record_(std::move(on_record)) {}

  // To the end that the topic had when this began, or later. What it reads again must be as it was.
  Story<> catch_up(Link& link, bool from_start = false) {
    if (!id_) {
      const auto found = co_await describe_topic(link, topic_);
      if (!found) co_return;
      id_ = found->topic_id;
      seen_.resize(found->partitions.size());
    }
    for (std::int32_t index = 0; index < std::ssize(seen_); ++index)
      co_await read_on(link, index, from_start);
  }

  Offset end() const { return Offset{seen_.empty() ? 0 : std::ssize(seen_.front())}; }

 private:
  Story<> read_on(Link& link, std::int32_t index, bool from_start) {
    std::vector<TestRecord>& seen = seen_[index];
    for (Offset from{from_start ? 0 : std::ssize(seen)};;) {
      const Offset known{std::ssize(seen)};
      const protocol::FetchRequest request = testing::fetch_request(id_, index, from);
      const auto reply = co_await link.insist(request);
      const auto& answer = reply.responses.at(0).partitions.at(0);
      if (!succeeded("a fetch of " + topic_, answer.error, {kKafkaStorageError})) {
        co_await link.world().pause(Millis{300});
        continue;
      }
      demand(answer.high_watermark >= known, "{}-{} has lost its end", topic_, index);
      for (const TestRecord& record : testing::take_records(answer, from)) {
        if (record.offset == Offset{std::ssize(seen)}) on_record_(index, seen.emplace_back(record));
        demand(raw(record.offset) < std::ssize(seen) && seen[raw(record.offset)] == record,
               "offset {} of {}-{} has changed, or follows a gap", raw(record.offset), topic_, index);
      }
      if (from >= answer.high_watermark) co_return;
    }
  }

  std::string topic_;
  OnRecord on_record_;
  TopicId id_;
  std::vector<std::vector<TestRecord>> seen_;
};

// Twice in a row, since a redrive that waits for its letters shows in no count.
Story<> await_empty(Link& link, std::string queue) {
  const Resource resource{protocol::ConfigResourceType::kGroup, std::move(queue)};
  for (int empty = 0;;) {
    const std::string status = co_await get_config(link, resource, "daftar.queue.status");
    empty = status.starts_with(R"({"ready":0,"in_flight":0,"waiting":0,)") ? empty + 1 : 0;
    if (empty == 2) co_return;
    co_await link.world().sleep(Millis{1'100});
  }
}

class QueueKeeper {
 public:
  QueueKeeper(World& world, QueueModel& queue) : world_(world), queue_(queue) {}

  Story<> redrive_now_and_then() {
    const Resource resource{protocol::ConfigResourceType::kGroup, queue_.rules.group};
    const std::string yes = "true";
    while (world_.is_stormy()) {
      co_await world_.pause(Millis{4'000});
      co_await tail_.catch_up(link_);
      if (letters_.empty()) continue;
      queue_.redrive_begins(tail_.end());
      for (;;) {
        const ErrorCode error = co_await set_config(link_, resource, "daftar.redrive", yes);
        if (succeeded("a redrive", error, {kKafkaStorageError})) break;
        co_await world_.pause(Millis{300});
      }
      co_await tail_.catch_up(link_);
      queue_.redrive_ends(tail_.end());
      world_.tally.count(Event::kRedrive);
    }
  }

  Story<> judge() {
    co_await await_empty(link_, queue_.rules.group);
    co_await tail_.catch_up(link_, true);
    queue_.judge_ends(letters_);
  }

 private:
  World& world_;
  QueueModel& queue_;
  Link link_{world_};
  std::vector<TestRecord> letters_;
  Tail tail_{"dlq." + queue_.rules.group, [this](std::int32_t, const TestRecord& letter) {
               letters_.push_back(letter);
               world_.tally.count(Event::kDeadLetter);
             }};
};

class RouteKeeper {
 public:
  RouteKeeper(World& world, RouteModel& route) : world_(world), route_(route) {}

  Story<> follow() {
    while (world_.is_stormy()) {
      co_await world_.pause(Millis{500});
      co_await copies_.catch_up(link_);
    }
  }

  Story<> judge() {
    co_await await_empty(link_, route_.rules.name);
    co_await copies_.catch_up(link_, true);
    co_await letters_.catch_up(link_, true);
    route_.judge_ends();
  }

 private:
  World& world_;
  RouteModel& route_;
  Link link_{world_};
  Tail copies_{route_.rules.to,
               [this](std::int32_t partition, const TestRecord& copy) { route_.copied(partition, copy); }};
  Tail letters_{"dlq." + route_.rules.name,
                [this](std::int32_t, const TestRecord& letter) { route_.buried(letter); }};
};

}  // namespace

void add_queue_keeper(Stage& stage, QueueModel& queue, bool redrives) {
  const auto keeper = std::make_shared<QueueKeeper>(stage.world, queue);
  if (redrives) stage.world.spawn("a redrive", keeper->redrive_now_and_then());
  stage.verdicts.push_back(
      {fmt::format("the emptying of the queue {}", queue.rules.group), [keeper] { return keeper->judge(); }});
}

void add_route_keeper(Stage& stage, RouteModel& route) {
  const auto keeper = std::make_shared<RouteKeeper>(stage.world, route);
  stage.world.spawn("a route's reader", keeper->follow());
  stage.verdicts.push_back(
      {fmt::format("the emptying of the route {}", route.rules.name), [keeper] { return keeper->judge(); }});
}

}  // namespace daftar::sim
