#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/security/security.h"
#include "security_handlers.h"

namespace daftar::broker {
namespace {

using namespace protocol;

// A rule that nothing enforces would only mislead.
Result<> check_enabled(const Call& call) {
  if (call.services.security.acls_enabled()) return {};
  return refuse(ErrorCode::kSecurityDisabled,
                "access control is off; give the broker's file an `acls` section, or set daftar.acls.enable");
}

}  // namespace

CreateAclsResponse refuse_all(const CreateAclsRequest& request, const Refusal& why) {
  return {.results = std::vector(request.creations.size(), refused(CreateAclsResponse::Outcome{}, why))};
}

DeleteAclsResponse refuse_all(const DeleteAclsRequest& request, const Refusal& why) {
  return {.filter_results = std::vector(request.filters.size(), refused(DeleteAclsResponse::Outcome{}, why))};
}

DescribeAclsResponse handle(Call& call, const DescribeAclsRequest& request) {
  const Result<> valid = check_enabled(call).and_then([&] { return security::check_filter(request.filter); });
  if (!valid) return refused(DescribeAclsResponse{}, valid.error());
  DescribeAclsResponse response{.error_message = ""};
  auto& resources = response.resources;
  for (acl::Rule& rule : call.services.security.find_rules(request.filter)) {
    if (resources.empty() || resources.back().resource_type != rule.resource_type ||
        resources.back().pattern_type != rule.pattern_type || resources.back().name != rule.name) {
      resources.push_back({rule.resource_type, std::move(rule.name), rule.pattern_type});
    }
    resources.back().acls.push_back(
        {std::move(rule.principal), std::move(rule.host), rule.operation, rule.permission});
  }
  return response;
}

CreateAclsResponse handle(Call& call, const CreateAclsRequest& request) {
  if (const Result<> enabled = check_enabled(call); !enabled) return refuse_all(request, enabled.error());
  std::vector<acl::Rule> rules;
  rules.reserve(request.creations.size());
  for (const auto& [rule] : request.creations) rules.push_back(rule);
  CreateAclsResponse response;
  for (const Result<>& outcome : call.services.security.create_rules(call.access().caller(), rules)) {
    response.results.push_back(with_outcome(CreateAclsResponse::Outcome{.error_message = ""}, outcome));
  }
  return response;
}

DeleteAclsResponse handle(Call& call, const DeleteAclsRequest& request) {
  if (const Result<> enabled = check_enabled(call); !enabled) return refuse_all(request, enabled.error());
  std::vector<acl::Filter> filters;
  filters.reserve(request.filters.size());
  for (const auto& [filter] : request.filters) filters.push_back(filter);
  DeleteAclsResponse response;
  for (auto& outcome : call.services.security.delete_rules(call.access().caller(), filters)) {
    auto& entry = response.filter_results.emplace_back(with_outcome(DeleteAclsResponse::Outcome{}, outcome));
    if (!outcome) continue;
    for (auto& [rule, deleted] : *outcome) {
      entry.matching_acls.push_back(
          with_outcome(DeleteAclsResponse::Match{.rule = std::move(rule)}, deleted));
    }
  }
  return response;
}

}  // namespace daftar::broker
