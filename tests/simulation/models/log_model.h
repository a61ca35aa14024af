#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "models/sent.h"
#include "world/world.h"

namespace daftar::sim {

struct TopicModel;

// What clients have been told of one partition, and may therefore demand of it.
class LogModel {
 public:
  // None of these may ever move back.
  struct Marks {
    Offset start{};
    Offset stable{};
    Offset end{};
  };

  struct Fetch {
    Marks known;  // When it was sent.
    Offset from{};
    bool committed_only = false;
  };

  struct Reading {
    std::vector<Sent*> records;
    Offset next{};
    bool at_end = false;
  };

  LogModel(World& world, Ledger& ledger, TopicModel& of, std::int32_t partition);

  const Marks& marks() const { return marks_; }
  const std::map<Offset, Sent*>& placed() const { return placed_; }

  void expect(Sent& sent);
  // An ack and a read bind the broker alike.
  void place(Sent& sent, Offset offset);
  Reading judge(const Fetch& fetch, const protocol::FetchResponse::Partition& reply);
  void starts_at(Offset start, const Marks& known);
  void may_trim(Offset before) { trim_asked_ = std::max(trim_asked_, before); }

  // Under `os` durability a power cut may take a suffix. Nobody may use the log until its new end is known.
  int cuts() const { return cuts_; }
  bool is_in_doubt() const { return cuts_ != cuts_settled_; }
  void cut_power();
  void ends_at(Offset end);
  // A group has committed this, so no cut may take what lies before it.
  void pin(Offset end) { pinned_ = std::max(pinned_, end); }

  TopicModel& topic;
  const std::int32_t index;
  const std::string name;

 private:
  void judge_marks(const Marks& known, const protocol::FetchResponse::Partition& reply);
  void judge_batches(Offset from, ByteView batches) const;
  void judge_absences(const Fetch& fetch, const Reading& reading);
  bool may_be_superseded(const Sent& sent) const;

  World& world_;
  Ledger& ledger_;
  Marks marks_;
  Offset trim_asked_{};
  Offset pinned_{};
  int cuts_ = 0;
  int cuts_settled_ = 0;
  std::map<Offset, Sent*> placed_;
  std::map<std::pair<std::int64_t, std::int64_t>, const Sent*> by_writer_;  // And then by serial number.
  std::map<std::optional<std::string>, std::vector<const Sent*>> by_key_;
  std::set<Offset> compacted_away_;
};

struct TopicRules {
  std::string name;
  std::int32_t partitions = 2;
  std::int64_t retention_ms = -1;
  bool compacted = false;
  bool durable = true;     // As opposed to `os`.
  bool permanent = false;  // It is grown, but never trimmed, altered or deleted.
  bool has_jobs = false;
  std::set<std::string> queues;
};

// One topic from its creation to its deletion. Another of the same name is another model.
struct TopicModel {
  bool is_writable() const { return !doomed && unaware_queues.empty(); }

  TopicRules rules;
  TopicId id;
  std::int64_t shortest_retention_ms = rules.retention_ms;  // That it has ever had, or -1.
  std::deque<LogModel> partitions;
  bool doomed = false;  // Its deletion has been asked for.
  std::set<std::string> unaware_queues =
      rules.queues;  // Retention does not wait for a queue that has had no worker.
};

}  // namespace daftar::sim
