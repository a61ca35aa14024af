#include <algorithm>

#include "daftar/config/text.h"
#include "draft.h"

// The draft's secrets, and what its listeners, users and rules come to together.
namespace daftar::config {
namespace {

constexpr std::string_view kAclsEnable = "daftar.acls.enable";

bool is_loopback(const Endpoint& endpoint) {
  return endpoint.host.starts_with("127.") || endpoint.host == "::1" || endpoint.host == "localhost";
}

}  // namespace

void Draft::absent(const Place& place, std::string message) {
  if (!elsewhere_) return error(place, std::move(message));
  warn(place, fmt::format("{}; the broker cannot start without it", message));
}

std::optional<std::string> Draft::variable(std::string_view name) const {
  const std::string lead = fmt::format("{}=", name);
  const auto found =
      std::ranges::find_if(environment_, [&](const auto& entry) { return entry.starts_with(lead); });
  if (found == environment_.end() || *found == lead) return std::nullopt;
  return found->substr(lead.size());
}

void Draft::finish_security() {
  if (acls_section_) given_.emplace(kAclsEnable, Given{"true", *acls_section_});
  const auto enable = given_.find(kAclsEnable);
  const bool enforced = enable != given_.end() && enable->second.value == "true";
  if (acls_section_ && !enforced) {
    error(enable->second.place, fmt::format("{} cannot be false while the file has `acls`", kAclsEnable));
  }
  for (const auto& [listener, place] : listeners_) {
    if (is_loopback(listener.bind)) continue;
    if (!listener.tls && std::ranges::count(listener.sasl, Mechanism::kPlain) > 0) {
      warn(place,
           fmt::format("the listener {} offers PLAIN without tls, so passwords cross the network as they are",
                       listener.name));
    }
    const bool asks_who = !listener.sasl.empty() || (listener.tls && !listener.tls->client_ca.empty() &&
                                                     !listener.tls->client_cert_optional);
    if (!asks_who && !enforced && !security().users.empty()) {
      warn(place,
           fmt::format("the listener {} asks for no login and there are no `acls`, so whoever reaches it "
                       "may do anything",
                       listener.name));
    }
  }
}

}  // namespace daftar::config
