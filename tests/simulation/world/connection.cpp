#include "world/connection.h"

#include <algorithm>
#include <utility>

namespace daftar::sim {
namespace {

constexpr Millis kLinger{50};

}  // namespace

void Connection::open(broker::Services& services) {
  conversation_ = std::make_shared<broker::Conversation>(
      services, broker::Peer{"127.0.0.1", 1, "localhost", 9092, &loop_}, *this);
  open_ = serving_ = true;
}

void Connection::write(const Frame& request, Millis delay) {
  if (!open_) return;
  const Instant now = host_.scheduler.now();
  last_arrival_ = std::max(last_arrival_, now + delay);
  host_.scheduler.clients().post_after(
      last_arrival_ - now,
      [self = shared_from_this(), bytes = request.flatten().substr(sizeof(std::int32_t))] {
        if (!self->serving_) return;
        self->arrived_.push_back(bytes);
        self->loop_.post([self] { self->resume(); });
      });
}

void Connection::resume() {
  while (serving_ && !arrived_.empty() && conversation_->offer(arrived_.front())) arrived_.pop_front();
}

void Connection::send(Frame frame) {
  if (!open_ || host_.disk.has_failed()) return;
  if (loses_next_reply) return reset();
  const Bytes bytes = frame.flatten();
  tally_.digest = tally_.digest * 31 + static_cast<std::uint32_t>(std::hash<Bytes>{}(bytes));
  replies.push_back(bytes.substr(2 * sizeof(std::int32_t)));  // After the size and the correlation id.
  notify();
}

void Connection::reset() {
  if (std::exchange(serving_, false))
    loop_.post([self = shared_from_this()] { self->conversation_.reset(); });
  open_ = false;
  notify();
}

void Connection::abandon() {
  open_ = false;
  notify();
  host_.scheduler.clients().post_after(last_arrival_ - host_.scheduler.now() + kLinger,
                                       [self = shared_from_this()] { self->reset(); });
}

void Connection::destroy() {
  open_ = serving_ = false;
  conversation_.reset();
  notify();
}

void Connection::listen(Task hear) {
  hear_ = std::move(hear);
  if (!replies.empty() || !open_) notify();
}

void Connection::notify() {
  if (hear_) host_.scheduler.clients().post(std::exchange(hear_, nullptr));
}

}  // namespace daftar::sim
