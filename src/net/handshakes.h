#pragma once

#include <deque>

#include "connection.h"

namespace daftar::net {

// The TLS handshakes of one loop. A step of one takes a hundred times as long as a request, so the loop takes
// one step in each turn, and a crowd of strangers cannot hold up those who are already connected.
//
// Use it only on that loop. Destroy it after the loop has stopped.
class Handshakes {
 public:
  Handshakes(Executor& loop, broker::Services& services) : loop_(loop), services_(services) {}

  // Serves the client once its handshake is finished. `context` outlives the loop's running.
  void begin(Arrival arrival, TlsContext& context);

 private:
  class Handshake;

  void await_turn(std::shared_ptr<Handshake> handshake);
  void take_turn();

  Executor& loop_;
  broker::Services& services_;
  std::deque<std::shared_ptr<Handshake>> waiting_;
};

}  // namespace daftar::net
