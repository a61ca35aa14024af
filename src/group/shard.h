#pragma once

#include <memory>
#include <type_traits>
#include <variant>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/group/coordinator.h"
#include "daftar/replay/runtime.h"
#include "group_table.h"
#include "turn.h"

namespace daftar::group {

// Runs one GroupTable: gives it the time, stores what it decides, delivers its answers and wakes it when it
// has a deadline. Any thread may call it.
class Shard {
 public:
  // `config` and `has_room` must outlive the shard, and are never called under its lock.
  Shard(const Environment& environment, const Coordinator::ConfigSource& config,
        const Coordinator::HasRoom& has_room, std::atomic<std::int64_t>& group_count,
        std::unique_ptr<replay::StateLog> log);

  // `decide(GroupTable&, Turn&)` returns the reply.
  template <class Decide>
  auto ask(const Decide& decide) {
    using Reply = std::invoke_result_t<Decide, GroupTable&, Turn&>;
    Turn turn;
    auto held = runtime_.write(
        [&](GroupTable& table) {
          turn.now = clock_.now();
          turn.wall = clock_.wall();
          Reply reply = decide(table, turn);
          return replay::Decision<Record, Reply>{std::move(turn.records), std::move(reply)};
        },
        [&](const GroupTable& table, const Reply&) { wake_by(table.next_deadline(), turn.now); });
    finish(turn, held.ticket);
    return held;
  }

  // The same, for a decision with no reply.
  template <class Decide>
  Ticket tell(const Decide& decide) {
    const auto with_reply = [&](GroupTable& table, Turn& turn) {
      decide(table, turn);
      return std::monostate{};
    };
    return ask(with_reply).ticket;
  }

  // `look(const GroupTable&)` returns the reply.
  template <class Look>
  auto read(const Look& look) const {
    return runtime_.read(look);
  }

 private:
  static void finish(const Turn& turn, Ticket ticket);
  void wake_by(Instant deadline, Instant now);
  void wake(Instant alarm);

  const Clock& clock_;
  Executor& timers_;
  const Coordinator::ConfigSource& config_;
  const Coordinator::HasRoom& has_room_;
  replay::Runtime<GroupTable> runtime_;
  // The timers that are out, soonest last; under the runtime's lock. A new one is needed only for a deadline
  // before all of them, and heartbeats and commits only ever put deadlines off.
  std::vector<Instant> alarms_;
};

}  // namespace daftar::group
