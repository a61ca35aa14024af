#include <algorithm>

#include "daftar/config/text.h"
#include "draft.h"

// The draft's secrets, and what its listeners, users and rules come to together.
namespace daftar::config {
namespace {

constexpr std::string_view kAclsEnable = "daftar.acls.enable";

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
  const auto given = [&](std::string_view key, std::string_view unless) -> const Place* {
    const auto found = given_.find(key);
    return found != given_.end() && found->second.value != unless ? &found->second.place : nullptr;
  };
  if (const Place* place = given("super.users", ""); place != nullptr && !enforced) {
    warn(*place, "super.users has no effect without `acls`: every user may do anything");
  }
  if (const Place* place = given("allow.everyone.if.no.acl.found", "false"); place != nullptr && enforced) {
    warn(*place,
         "allow.everyone.if.no.acl.found lets anyone make rules and delete topics, unless a rule covers the "
         "cluster");
  }
  const Http& http = loaded_.config.http;
  if (http.bind && !http.bind->is_loopback() && !http.tls && !security().users.empty())
    warn(http_place_,
         "http has no tls, so the passwords of those who log in there cross the network as they are");
  for (const auto& [listener, place] : listeners_) {
    if (listener.bind.is_loopback()) continue;
    if (!listener.tls && std::ranges::count(listener.sasl, Mechanism::kPlain) > 0) {
      warn(place,
           fmt::format("the listener {} offers PLAIN without tls, so passwords cross the network as they are",
                       listener.name));
    }
    if (!listener.asks_who() && !enforced && !security().users.empty()) {
      warn(place,
           fmt::format("the listener {} asks for no login and there are no `acls`, so whoever reaches it "
                       "may do anything",
                       listener.name));
    }
  }
}

}  // namespace daftar::config
