#include "daftar/http/service.h"

#include "daftar/base/log.h"
#include "listener.h"
#include "site.h"

namespace daftar::http {
namespace {

// Health checks need no certificate, so it is the gate and not the handshake that insists on one.
config::Tls for_handshakes(config::Tls files) {
  files.client_cert_optional = true;
  return files;
}

}  // namespace

struct Service::Parts {
  Parts(const config::ServerConfig& config, const Clock& clock, net::TlsContext* tls,
        std::size_t max_connections)
      : site(config, thread),
        listener({*config.http.bind, tls, max_connections}, thread, clock,
                 std::bind_front(&Site::handle, &site)) {
    thread.start();
  }

  ~Parts() { thread.stop(); }

  net::Threads thread{"daftar-http", 1};
  Site site;
  Listener listener;
};

Service::Service(const config::ServerConfig& config, const Clock& clock, std::size_t max_connections) {
  if (!config.http.bind) return;
  if (config.http.tls) tls_ = std::make_unique<net::TlsContext>(for_handshakes(*config.http.tls));
  try {
    parts_ = std::make_unique<Parts>(config, clock, tls_.get(), max_connections);
  } catch (const std::runtime_error& error) {
    if (config.http.asked_for) throw std::runtime_error(fmt::format("HTTP: {}", error.what()));
    logging::warn("going on without health checks, metrics or console: {} with --http", error.what());
    return;
  }
  logging::info("serving health checks, metrics and the console at {}://{}/", tls_ ? "https" : "http",
                to_string(parts_->listener.bound()));
}

Service::~Service() = default;

void Service::serve(broker::Services& services) {
  if (parts_) parts_->site.open(services);
}

void Service::drain() {
  if (parts_) parts_->site.close();
}

Task Service::prepare(const config::Http& next) {
  if (!parts_ || !tls_) return [] {};
  std::ignore = net::TlsContext{*next.tls};
  return [this, files = *next.tls] {
    tls_->reload(for_handshakes(files));
    parts_->site.gate().follow(files);
  };
}

}  // namespace daftar::http
