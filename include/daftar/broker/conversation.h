#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string_view>

#include "daftar/base/buffer.h"
#include "daftar/base/memory_budget.h"
#include "daftar/base/meters.h"
#include "daftar/broker/call.h"
#include "daftar/broker/throttle.h"

namespace daftar::broker {

// What a reply keeps allocated.
std::size_t memory_of(const Frame& reply);

// The connection under a conversation. It is called only on that connection's loop.
class Transport {
 public:
  virtual ~Transport() = default;
  // Queues a reply.
  virtual void send(Frame frame) = 0;
  // Follows the sends that came outside `offer`, and means that a request that had to wait may now be
  // offered.
  virtual void resume() = 0;
};

// One connection's requests and replies, in order, with no reply leaving before what it shows is durable.
// Produce requests overlap, so that they share syncs; any other has the connection to itself.
//
// Use it only on the peer's loop. The transport must own it alone, since it must outlive it.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  Conversation(Services& services, Peer peer, Transport& transport);
  ~Conversation();

  // Handles a request, given without its size prefix, and keeps no reference to it. False if it must wait for
  // Transport::resume. Throws Malformed for one that costs its sender the connection.
  bool offer(ByteView request);

  // Until then, it may send little and has little time.
  bool awaits_login() const;
  // The client may ask nothing more and has had its last reply, so the transport should hang up.
  bool over() const;

  bool idle() const { return pending_.empty(); }
  // Whether its client, however silent, is at work on jobs that it holds.
  bool holds_jobs() const;
  // Whether a reply is ready but for the disk, as opposed to waiting on records or on other clients.
  bool awaits_disk() const { return !pending_.empty() && pending_.front().reply.has_value(); }

  // For dispatch.
  //
  // Gives the latest request its reply; an empty frame sends nothing.
  void answer(Frame reply, Ticket ticket);
  // The same from any thread, after the handler has returned.
  std::function<void(Frame, Ticket)> answer_later();
  const Throttle& throttle() const { return throttle_; }

 private:
  struct Pending {
    bool overlaps = false;
    meters::Request metered;
    std::optional<Frame> reply;
    Ticket ticket{};
    std::shared_ptr<MemoryLease> memory;  // Of a large reply, until the transport counts it.
  };

  bool offer_token(ByteView token);
  bool is_throttled(protocol::ApiKey key, std::string_view client_id);
  bool may_start(bool overlaps);
  bool has_room_for_jobs();
  void send_committed();
  // A task that runs on the loop, if the conversation is still there, and then lets it go on.
  template <class Step>
  Task on_loop(Step step);

  Services& services_;
  Peer peer_;
  Transport& transport_;
  meters::Connection metered_;
  Throttle throttle_;
  MemoryLease room_for_jobs_;
  std::deque<Pending> pending_;
  bool awaiting_commit_ = false;
  bool awaiting_clear_ = false;
  bool awaiting_quota_ = false;
  bool revoked_ = false;
};

}  // namespace daftar::broker
