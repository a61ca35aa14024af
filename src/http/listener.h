#pragma once

#include <functional>
#include <memory>

#include "daftar/config/server_config.h"
#include "daftar/http/message.h"
#include "daftar/net/threads.h"
#include "daftar/net/tls.h"

namespace daftar::http {

// Called on the listener's thread, so it must not wait.
using Handler = std::function<void(const Request&, Respond)>;

// The listening socket and its connections, all on one thread. Destroy it after that thread has stopped.
//
// A connection has one request in hand at a time, and a deadline for each step. When all places are taken, a
// newcomer gets that of the connection which has been still the longest, so no crowd of idle or slow clients
// can keep a health check out.
class Listener {
 public:
  struct Terms {
    config::Endpoint endpoint;
    net::TlsContext* tls = nullptr;  // It outlives the listener.
    std::size_t max_connections = 0;
  };

  // Throws std::runtime_error, with one line that says why, if it cannot bind.
  Listener(const Terms& terms, net::Threads& thread, const Clock& clock, Handler handler);
  ~Listener();

  config::Endpoint bound() const;

 private:
  class Connection;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daftar::http
