#include <map>

#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/security/security.h"
#include "security_handlers.h"

namespace daftar::broker {
namespace {

using Alter = protocol::AlterUserScramCredentialsRequest;
using Altered = protocol::AlterUserScramCredentialsResponse;
using Describe = protocol::DescribeUserScramCredentialsRequest;
using Described = protocol::DescribeUserScramCredentialsResponse;

constexpr std::size_t kMostUsers = 10'000;

Refusal named_twice() {
  return {ErrorCode::kDuplicateResource, "the request names this user more than once"};
}

std::map<std::string_view, int> times_named(const Alter& request) {
  std::map<std::string_view, int> times;
  for (const auto& deletion : request.deletions) ++times[deletion.name];
  for (const auto& upsertion : request.upsertions) ++times[upsertion.name];
  return times;
}

security::CredentialChange change_of(const Alter::Deletion& asked) { return {asked.name, asked.mechanism}; }

security::CredentialChange change_of(const Alter::Upsertion& asked) {
  return {asked.name, asked.mechanism,
          security::Verifier::of(asked.mechanism, asked.salt, asked.iterations, asked.salted_password)};
}

}  // namespace

Described handle(Call& call, const Describe& request) {
  const auto users = call.services.security.describe_users();
  std::map<std::string_view, int> times;
  if (request.users && !request.users->empty()) {
    for (const auto& [name] : *request.users) ++times[name];
  } else {
    for (const auto& [name, credentials] : users) times[name] = 1;
  }
  Described response{.error_message = ""};
  for (const auto& [name, count] : times) {
    Described::User entry{.user = std::string{name}, .error_message = ""};
    const auto found = users.find(entry.user);
    if (count > 1) {
      entry = refused(entry, named_twice());
    } else if (found == users.end()) {
      entry = refused(entry, {ErrorCode::kResourceNotFound, "there is no such user"});
    } else {
      for (const auto& [mechanism, iterations] : found->second)
        entry.credential_infos.push_back({mechanism, iterations});
    }
    response.results.push_back(std::move(entry));
  }
  return response;
}

Altered refuse_all(const Alter& request, const Refusal& why) {
  Altered response;
  for (const auto& [name, count] : times_named(request)) {
    response.results.push_back(refused(Altered::User{std::string{name}}, why));
  }
  return response;
}

Altered handle(Call& call, const Alter& request) {
  std::map<std::string_view, int> times = times_named(request);
  if (times.size() > kMostUsers) {
    return refuse_all(request, {ErrorCode::kPolicyViolation,
                                fmt::format("one request may alter at most {} users", kMostUsers)});
  }
  Altered response;
  const auto alter = [&](const auto& asked) {
    const int count = std::exchange(times[asked.name], 0);
    if (count == 0) return;
    const Result<> outcome =
        count > 1 ? tl::unexpected{named_twice()}
                  : call.services.security.change_credential(call.access().caller(), change_of(asked));
    response.results.push_back(with_outcome(Altered::User{asked.name}, outcome));
  };
  for (const auto& deletion : request.deletions) alter(deletion);
  for (const auto& upsertion : request.upsertions) alter(upsertion);
  return response;
}

}  // namespace daftar::broker
