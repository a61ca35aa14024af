#pragma once

#include <memory>
#include <span>
#include <vector>

#include "daftar/broker/services.h"
#include "daftar/config/server_config.h"
#include "daftar/net/threads.h"

namespace daftar::net {

// The listening sockets, which deal connections out among the loops. Destroy it after the loops have stopped
// and before they are destroyed.
class Listeners {
 public:
  // Binds them all, or throws std::runtime_error with one line that says why not. Clients that connect before
  // `serve` wait in the backlog.
  Listeners(std::span<const config::Listener> listeners, std::vector<Threads*> loops,
            std::size_t max_connections);
  ~Listeners();

  void serve(broker::Services& services);
  // For a reload, with the same listeners but for their TLS files. Throws std::runtime_error if those are
  // bad, or gives the step that puts them to use.
  Task prepare(std::span<const config::Listener> listeners);
  // No more requests are begun, though replies still leave. Any thread may call it.
  void drain();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daftar::net
