#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "stencil.h"
#include "target.h"
#include "wire.h"

namespace daftar::load {

// One connection that keeps requests in flight. A subclass says what to send and checks each reply; any
// failure throws.
class Link {
 public:
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

  Link(const Target& target, std::uint32_t most_in_flight);
  virtual ~Link() = default;

  // Sets how many more requests may be sent, and starts on them.
  void allow(std::uint64_t requests);
  // Allows one more. Its latency counts from `due`, however long it then waits to be sent.
  void allow_one(client::Deadline due);
  // Whether all that were allowed have been answered.
  bool idle() const { return allowed_ == 0 && answered_ == sent_; }
  // The sum of what on_reply has returned.
  std::uint64_t work() const { return work_; }
  // Of the answered requests that came by allow_one.
  const std::vector<Seconds>& latencies() const { return latencies_; }

  // Each goes on until the socket would block, as edge-triggered epoll requires.
  void receive();
  void send();
  const client::Socket& socket() const { return wire_.socket(); }

 private:
  // Not called again until this request has been written in full.
  virtual Stencil& next_request() = 0;
  // `reply` starts after the correlation id. Returns the work that it confirms.
  virtual std::uint64_t on_reply(ByteReader& reply) = 0;

  // Handles the whole replies in the inbox, and leaves room for the rest of the next one.
  void take_replies();

  Wire wire_;
  std::uint32_t most_in_flight_;
  std::uint64_t allowed_ = 0;
  std::uint32_t sent_ = 0;  // Also the next correlation id.
  std::uint32_t answered_ = 0;
  std::uint64_t work_ = 0;
  std::deque<client::Deadline> due_;
  std::vector<Seconds> latencies_;
  ByteView unsent_;
  Buffer inbox_{16 * kKiB};
  std::size_t received_ = 0;
};

// Runs links on the calling thread.
class Loop {
 public:
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  // `link` outlives every later turn.
  void add(Link& link) const;
  // Waits until some links can go on, and lets them.
  void turn() const;
  // The same, but returns false if none could within `limit`.
  bool turn_within(std::chrono::nanoseconds limit) const;

 private:
  int epoll_;
};

}  // namespace daftar::load
