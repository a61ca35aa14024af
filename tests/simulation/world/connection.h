#pragma once

#include <deque>
#include <memory>

#include "daftar/broker/conversation.h"
#include "world/host.h"

namespace daftar::sim {

// Both ends of a TCP connection. Requests arrive in order, each after a delay, and replies at once.
class Connection final : public broker::Transport, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Host& host, Executor& loop, Tally& tally) : host_(host), loop_(loop), tally_(tally) {}

  void open(broker::Services& services);
  bool is_open() const { return open_; }
  bool is_finished() const { return !conversation_; }

  void write(const Frame& request, Millis delay);
  // The requests that the broker has not begun are lost.
  void reset();
  // The client hangs up, and what it has written still arrives.
  void abandon();
  // For a process that is ending, when no task is half-way.
  void destroy();

  // Calls `hear`, once, when there is a reply or the connection has closed.
  void listen(Task hear);
  std::deque<Bytes> replies;
  bool loses_next_reply = false;

  void send(Frame frame) override;
  void resume() override;

 private:
  void notify();

  Host& host_;
  Executor& loop_;
  Tally& tally_;
  std::shared_ptr<broker::Conversation> conversation_;
  std::deque<Bytes> arrived_;
  Instant last_arrival_{};
  bool open_ = false;     // For the client.
  bool serving_ = false;  // For the broker.
  Task hear_;
};

}  // namespace daftar::sim
