#include "world/link.h"

#include <utility>

#include "daftar/base/log.h"
#include "world/connection.h"

namespace daftar::sim {
namespace {

constexpr Millis kUsualDelay{2};
constexpr Millis kLongestDelay{1'500};
constexpr Millis kReconnectBackoff{100};

}  // namespace

Link::Link(World& world, Patience patience)
    : world_(world), patience_(patience), loop_(world.dice.below(Scheduler::kLoops)) {}

Link::~Link() { hang_up(); }

bool Link::is_connected() const { return connection_ && connection_->is_open(); }

void Link::hang_up() {
  if (connection_) std::exchange(connection_, nullptr)->reset();
}

void Link::send(const Frame& request, std::string_view name) {
  Dice& dice = world_.dice;
  if (!connection_) connection_ = world_.host.connect(loop_);
  if (!connection_->is_open()) return;
  logging::debug("sim: {} at {} ms", name, world_.clock().now().time_since_epoch().count());
  const bool troubled = world_.is_stormy() && dice.below(1'000) < world_.lossy_permille;
  const bool late = troubled && patience_ == Patience::kGivesUp && dice.one_in(2);
  connection_->write(request, dice.up_to(late ? kLongestDelay : kUsualDelay));
  if (!troubled) return;
  world_.tally.count(late ? Event::kLateRequest : Event::kLostRequest);
  if (late) return connection_->abandon();
  if (dice.one_in(2)) {
    connection_->loses_next_reply = true;
  } else {
    world_.clock().clients().post_after(dice.up_to(2 * kUsualDelay),
                                        [broken = connection_] { broken->reset(); });
  }
}

void Link::wake_for_reply(std::coroutine_handle<> story) {
  connection_->listen([this, story] {
    if (!connection_->replies.empty()) return story.resume();
    world_.clock().clients().post_after(Millis{1} + world_.dice.up_to(kReconnectBackoff), story);
  });
}

std::optional<Slice> Link::take_reply() {
  if (connection_->replies.empty()) {
    connection_ = nullptr;
    ++losses_;
    return std::nullopt;
  }
  const Bytes bytes = std::move(connection_->replies.front());
  connection_->replies.pop_front();
  const Buffer owner{bytes.size()};
  return Slice{owner, {owner.data(), bytes.copy(owner.data(), bytes.size())}};
}

}  // namespace daftar::sim
