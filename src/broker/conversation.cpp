#include "daftar/broker/conversation.h"

#include <utility>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/storage/store.h"
#include "dispatch.h"

namespace daftar::broker {
namespace {

constexpr std::size_t kMostOverlapping = 1024;

}  // namespace

Conversation::Conversation(Services& services, Peer peer, Transport& transport)
    : services_(services), peer_(std::move(peer)), transport_(transport) {}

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

bool Conversation::offer(ByteView request) {
  ByteReader in{request};
  const protocol::RequestHeader header = protocol::read_request_header(in);
  const bool overlaps = header.key == protocol::ApiKey::kProduce;
  if (!may_start(overlaps)) return false;
  pending_.push_back({.overlaps = overlaps, .metered = meters::Request{raw(header.key)}});
  Call call{services_, peer_, header.version, header.client_id};
  dispatch(*this, call, header, in);
  return true;
}

void Conversation::answer(Frame reply, Ticket ticket) {
  pending_.back().reply = std::move(reply);
  // Any reply may show a topic, or the lack of one.
  pending_.back().ticket = std::max(ticket, services_.catalog.ticket());
  send_committed();
}

std::function<void(Frame, Ticket)> Conversation::answer_later() {
  return [weak = weak_from_this(), loop = peer_.loop](Frame reply, Ticket ticket) {
    loop->post([weak, reply = std::move(reply), ticket]() mutable {
      const auto self = weak.lock();
      if (!self) return;
      self->answer(std::move(reply), ticket);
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
