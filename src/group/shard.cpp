#include "shard.h"

#include "daftar/base/log.h"

namespace daftar::group {

Shard::Shard(const Environment& environment, const Coordinator::ConfigSource& config,
             const Coordinator::HasRoom& has_room, std::atomic<std::int64_t>& group_count,
             std::unique_ptr<replay::StateLog> log)
    : clock_(environment.clock),
      timers_(environment.timers),
      config_(config),
      has_room_(has_room),
      runtime_(GroupTable{group_count}, std::move(log)) {}

void Shard::finish(const Turn& turn, Ticket ticket) {
  for (const auto& answer : turn.answers) answer(ticket);
  for (const std::string& note : turn.notes) logging::info("{}", note);
}

void Shard::wake_by(Instant deadline, Instant now) {
  if (deadline >= (alarms_.empty() ? kNever : alarms_.back())) return;
  alarms_.push_back(deadline);
  timers_.post_after(std::max(deadline - now, Millis{0}), [this, deadline] { wake(deadline); });
}

void Shard::wake(Instant alarm) {
  constexpr Millis kRetry{1000};
  if (!has_room_()) return timers_.post_after(kRetry, [this, alarm] { wake(alarm); });
  const auto config = config_();
  tell([&](GroupTable& table, Turn& turn) {
    std::erase(alarms_, alarm);
    table.tick(*config, turn);
  });
}

}  // namespace daftar::group
