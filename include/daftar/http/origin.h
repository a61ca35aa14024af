#pragma once

#include <string>
#include <vector>

#include "daftar/config/server_config.h"
#include "daftar/http/message.h"

// Keeping other sites' pages out. A browser lets a page read only its own origin, but whoever owns a name can
// point it at this broker after the page has loaded (DNS rebinding). The Host header then gives it away.
namespace daftar::http {

// The names that no stranger controls: `localhost`, and those that the configuration gives this broker.
class KnownHosts {
 public:
  explicit KnownHosts(const config::ServerConfig& config);

  // An IP address cannot be rebound, so it is always known.
  bool cover(const Request& request) const;

 private:
  std::vector<std::string> patterns_;
};

// By headers that every browser sends and no page can remove.
bool from_a_browser(const Request& request);

// Whether the browser says that a page of another origin asked for this.
bool from_another_origin(const Request& request);

}  // namespace daftar::http
