#include "daftar/client/access_admin.h"

#include "daftar/config/text.h"
#include "daftar/protocol/acls.h"
#include "daftar/protocol/sasl.h"
#include "daftar/security/sasl.h"

namespace daftar::client {
namespace {

using namespace protocol;

void require_all_ok(const auto& results, std::string_view subject) {
  for (const auto& result : results) require_ok(result.error, subject, result.error_message);
}

void alter_user(Cluster& cluster, const std::string& user, const AlterUserScramCredentialsRequest& request) {
  patiently(cluster, [&] {
    require_all_ok(cluster.controller().call(request).results, fmt::format("user {}", config::quote(user)));
  });
}

}  // namespace

std::map<std::string, std::vector<Mechanism>> list_users(Cluster& cluster) {
  const auto reply = cluster.any().call(DescribeUserScramCredentialsRequest{});
  require_ok(reply.error, "listing users", reply.error_message);
  require_all_ok(reply.results, "listing users");
  std::map<std::string, std::vector<Mechanism>> users;
  for (const auto& user : reply.results) {
    for (const auto& credential : user.credential_infos) users[user.user].push_back(credential.mechanism);
  }
  return users;
}

void set_credential(Cluster& cluster, const std::string& user, Mechanism mechanism,
                    std::string_view password) {
  const Bytes salt = security::fresh_nonce();
  const Bytes salted = security::salt_password(mechanism, password, salt, security::kLeastIterations);
  alter_user(cluster, user, {.upsertions = {{user, mechanism, security::kLeastIterations, salt, salted}}});
}

void delete_credential(Cluster& cluster, const std::string& user, Mechanism mechanism) {
  alter_user(cluster, user, {.deletions = {{user, mechanism}}});
}

std::vector<acl::Rule> list_rules(Cluster& cluster, const acl::Filter& filter) {
  const auto reply = cluster.any().call(DescribeAclsRequest{filter});
  require_ok(reply.error, "listing ACLs", reply.error_message);
  std::vector<acl::Rule> rules;
  for (const auto& resource : reply.resources) {
    for (const auto& entry : resource.acls) {
      rules.push_back({resource.resource_type, resource.pattern_type, resource.name, entry.principal,
                       entry.host, entry.operation, entry.permission});
    }
  }
  return rules;
}

void create_rule(Cluster& cluster, const acl::Rule& rule) {
  const CreateAclsRequest request{.creations = {{rule}}};
  patiently(cluster, [&] { require_all_ok(cluster.controller().call(request).results, to_string(rule)); });
}

void delete_rule(Cluster& cluster, const acl::Rule& rule) {
  const acl::Filter only{rule.resource_type, rule.pattern_type, rule.name,      rule.principal,
                         rule.host,          rule.operation,    rule.permission};
  const DeleteAclsRequest request{.filters = {{only}}};
  patiently(cluster, [&] {
    const auto outcomes = cluster.controller().call(request).filter_results;
    require_all_ok(outcomes, to_string(rule));
    for (const auto& outcome : outcomes) require_all_ok(outcome.matching_acls, to_string(rule));
  });
}

}  // namespace daftar::client
