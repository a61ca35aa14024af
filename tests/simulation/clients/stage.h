#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "models/log_model.h"
#include "world/link.h"

namespace daftar::sim {

// What the clients know between them. Nothing here is ever removed, so references to it last.
struct Stage {
  // Runs when the writers are done, and waits for the broker to be done too.
  struct Verdict {
    std::string awaits;
    std::function<Story<>()> reach;
  };

  explicit Stage(World& in) : world(in) {}

  // Null if none fits.
  LogModel* any_log(const std::function<bool(const LogModel&)>& fits);
  TopicModel* live_topic(std::string_view name);
  void claim(ProducerId producer);

  World& world;
  Ledger ledger;
  std::deque<TopicModel> topics;
  std::set<ProducerId> producer_ids;
  std::vector<Verdict> verdicts;
  const Millis pace{world.dice.one_of({60, 200, 400})};  // The longest that a writer rests.
};

// New records for one log, and the batch that carries them.
struct Batch {
  Batch(Stage& stage, LogModel& to, std::int64_t writer, const std::shared_ptr<Fate>& fate,
        record::BatchHeader header = {});

  protocol::ProduceRequest request() const;
  // Returns the reply's error.
  ErrorCode answered(const protocol::ProduceResponse& response, Tally& tally) const;

  LogModel& log;
  std::vector<Sent*> records;
  Bytes bytes;
};

}  // namespace daftar::sim
