#pragma once

#include <atomic>
#include <functional>

#include "daftar/config/server_config.h"
#include "daftar/http/message.h"
#include "view.h"

namespace daftar::http {

// Finds out who is asking: by a password (RFC 7617), or else by a client certificate. Where a client of the
// broker could not stay anonymous, or any user exists, neither can a client of this.
class Gate {
 public:
  using Admit = std::function<void(View)>;

  // Whatever has to wait goes on on `loop`.
  Gate(const config::ServerConfig& config, Executor& loop);

  // Any thread may call it.
  void follow(const config::Tls& tls);

  // Calls either `admit` or `respond`, or neither if the sender has gone. It never waits.
  void check(broker::Services& services, const Request& request, Admit admit, Respond respond) const;

 private:
  const bool all_listeners_ask_who_;
  std::atomic<bool> needs_certificate_ = false;
  Executor& loop_;
};

}  // namespace daftar::http
