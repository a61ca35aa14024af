#include "daftar/broker/conversation.h"

#include <utility>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/security/security.h"
#include "daftar/storage/store.h"
#include "dispatch.h"
#include "login.h"
#include "share_sessions.h"

namespace daftar::broker {
namespace {

constexpr std::size_t kMostOverlapping = 1024;
// A long throttle is waited out in steps, since its quota may be raised.
constexpr Millis kLongestThrottleStep{1000};

}  // namespace

std::size_t memory_of(const Frame& reply) {
  std::size_t total = reply.bytes.capacity();
  for (const Frame::Splice& splice : reply.splices) total += splice.slice.owner.capacity();
  return total;
}

Conversation::Conversation(Services& services, Peer peer, Transport& transport)
    : services_(services),
      peer_(std::move(peer)),
      transport_(transport),
      throttle_(services.security, services.environment.clock),
      room_for_jobs_(services.memory.replies) {
  const bool certified = peer_.mechanisms.empty() && !peer_.certified_user.empty();
  peer_.access = std::make_shared<security::Access>(
      services.security, security::Caller{certified ? peer_.certified_user : acl::kAnonymous, peer_.address});
  if (!peer_.mechanisms.empty()) peer_.login = std::make_shared<Login>(services, peer_);
}

Conversation::~Conversation() = default;

template <class Step>
Task Conversation::on_loop(Step step) {
  return [weak = weak_from_this(), step = std::move(step)]() mutable {
    const auto self = weak.lock();
    if (!self) return;
    step(*self);
    self->transport_.resume();
  };
}

bool Conversation::awaits_login() const { return peer_.login && !peer_.login->has_session(); }

bool Conversation::over() const { return revoked_ || (peer_.login && peer_.login->failed() && idle()); }

bool Conversation::is_throttled(protocol::ApiKey key, std::string_view client_id) {
  if (awaits_login()) return false;
  const Millis wait = throttle_.wait(key, peer_.access->caller().user(), client_id);
  if (wait <= Millis{0}) return false;
  if (!std::exchange(awaiting_quota_, true)) {
    peer_.loop->post_after(std::min(wait, kLongestThrottleStep),
                           on_loop([](Conversation& self) { self.awaiting_quota_ = false; }));
  }
  return true;
}

bool Conversation::holds_jobs() const { return peer_.share_sessions && peer_.share_sessions->hold_jobs(); }

bool Conversation::may_start(bool overlaps) {
  if (!overlaps) return pending_.empty();
  if (pending_.size() >= kMostOverlapping || (!pending_.empty() && !pending_.back().overlaps)) return false;
  if (!services_.store.congested()) return true;
  if (!std::exchange(awaiting_clear_, true)) {
    services_.store.when_clear(*peer_.loop,
                               on_loop([](Conversation& self) { self.awaiting_clear_ = false; }));
  }
  return false;
}

// A share fetch waits its turn for memory, but holds none while it waits for jobs.
bool Conversation::has_room_for_jobs() {
  if (!room_for_jobs_.take(MemoryBudget::kLeastFetch)) {
    room_for_jobs_.await(MemoryBudget::kLeastFetch, *peer_.loop, on_loop([](Conversation&) {}));
    return false;
  }
  room_for_jobs_.set(0);
  return true;
}

// After version 0 of the handshake there is no way to send an error, so a failure is only a hang-up.
bool Conversation::offer_token(ByteView token) {
  if (!may_start(false)) return false;
  pending_.push_back({.metered = meters::Request{raw(protocol::ApiKey::kSaslAuthenticate)}});
  peer_.login->step(token, [answer = answer_later()](const Result<Bytes>& reply) {
    Frame frame;
    if (reply) ByteWriter{frame.bytes}.sized(*reply);
    answer(std::move(frame), {});
  });
  return true;
}

bool Conversation::offer(ByteView request) {
  Login* login = peer_.login.get();
  if (login != nullptr && login->failed()) return false;
  if (login != nullptr && login->awaits_bare_token()) return offer_token(request);
  ByteReader in{request};
  const protocol::RequestHeader header = protocol::read_request_header(in);
  const bool overlaps = header.key == protocol::ApiKey::kProduce;
  if (!may_start(overlaps) || is_throttled(header.key, header.client_id)) return false;
  if (header.key == protocol::ApiKey::kShareFetch && !has_room_for_jobs()) return false;
  if (login != nullptr) login->admit(header.key);
  pending_.push_back({.overlaps = overlaps, .metered = meters::Request{raw(header.key)}});
  Call call{services_, peer_, header.version, header.client_id};
  dispatch(*this, call, header, in);
  return true;
}

void Conversation::answer(Frame reply, Ticket ticket) {
  pending_.back().reply = std::move(reply);
  // Any reply may show a topic or a right, or the lack of one.
  pending_.back().ticket = std::max({ticket, services_.catalog.ticket(), services_.security.ticket()});
  send_committed();
}

std::function<void(Frame, Ticket)> Conversation::answer_later() {
  return [weak = weak_from_this(), loop = peer_.loop, &replies = services_.memory.replies](Frame reply,
                                                                                           Ticket ticket) {
    std::shared_ptr<MemoryLease> memory;
    if (const std::size_t bytes = memory_of(reply); bytes > MemoryBudget::kSmallReply) {
      memory = std::make_shared<MemoryLease>(replies);
      memory->set(bytes);
    }
    loop->post([weak, memory = std::move(memory), reply = std::move(reply), ticket]() mutable {
      const auto self = weak.lock();
      if (!self) return;
      self->pending_.back().memory = std::move(memory);
      // Its user may have been removed while the request waited.
      self->revoked_ = self->peer_.login && self->peer_.login->is_revoked();
      if (!self->revoked_) self->answer(std::move(reply), ticket);
      self->transport_.resume();
    });
  };
}

void Conversation::send_committed() {
  while (awaits_disk() && services_.store.committed(pending_.front().ticket)) {
    Frame& reply = *pending_.front().reply;
    pending_.front().metered.finish(reply.error);
    if (!reply.bytes.empty()) transport_.send(std::move(reply));
    pending_.pop_front();
  }
  if (!awaits_disk() || std::exchange(awaiting_commit_, true)) return;
  services_.store.after(pending_.front().ticket, *peer_.loop, on_loop([](Conversation& self) {
                          self.awaiting_commit_ = false;
                          self.send_committed();
                        }));
}

}  // namespace daftar::broker
