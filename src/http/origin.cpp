#include "daftar/http/origin.h"

#include <algorithm>

#include "daftar/config/text.h"

namespace daftar::http {

KnownHosts::KnownHosts(const config::ServerConfig& config) : patterns_(config.http.allowed_hosts) {
  patterns_.insert(patterns_.end(), {"localhost", "*.localhost"});
  if (config.http.bind) patterns_.push_back(config.http.bind->host);
  for (const config::Listener& listener : config.listeners) {
    if (listener.advertise) patterns_.push_back(listener.advertise->host);
  }
}

bool KnownHosts::cover(const Request& request) const {
  const std::string& name = request.host_name;
  return name.empty() || std::ranges::any_of(patterns_, [&](std::string_view pattern) {
           return pattern.starts_with("*.") ? name.ends_with(pattern.substr(1))
                                            : config::equal_but_for_case(name, pattern);
         });
}

bool from_a_browser(const Request& request) {
  return request.headers.contains("accept-language") || request.header("user-agent").starts_with("Mozilla/");
}

bool from_another_origin(const Request& request) {
  const std::string_view site = request.header("sec-fetch-site");
  return site == "cross-site" || site == "same-site";
}

}  // namespace daftar::http
