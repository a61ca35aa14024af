#pragma once

#include <memory>

#include "daftar/broker/services.h"
#include "daftar/config/server_config.h"
#include "daftar/net/tls.h"

namespace daftar::http {

// Health checks, metrics and the console, on threads of their own. It answers from the moment that it is
// made, so make it before recovery. Destroy it after the broker's executors have stopped, and before the
// broker.
class Service {
 public:
  // Throws std::runtime_error, with one line that says why, if it cannot use its certificate or have an
  // address that was asked for. Without the default address it only warns, and then does nothing.
  Service(const config::ServerConfig& config, const Clock& clock, std::size_t max_connections);
  ~Service();

  // The broker is ready.
  void serve(broker::Services& services);
  // It no longer is.
  void drain();
  // Checks a reloaded file's certificates, and gives the step that puts them to use. Throws like the
  // constructor.
  Task prepare(const config::Http& next);

 private:
  struct Parts;
  std::unique_ptr<net::TlsContext> tls_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daftar::http
