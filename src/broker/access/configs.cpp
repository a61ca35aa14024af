#include <map>

#include "../admin_rules.h"
#include "../alteration.h"
#include "daftar/security/security.h"
#include "daftar/storage/store.h"
#include "side_doors.h"
#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

Result<> check_resource(Call& call, acl::Operation operation, ConfigResourceType type,
                        std::string_view name) {
  const auto needs = [&](acl::Resource resource, ErrorCode denial) -> Result<> {
    if (call.access().grants(operation, resource)) return {};
    return refuse(denial, "{}", denial_text(denial));
  };
  if (type == ConfigResourceType::kTopic) return needs(acl::topic(name), kTopicDenied);
  if (type == ConfigResourceType::kGroup) return needs(acl::group(name), kGroupDenied);
  return needs(acl::kCluster, kClusterDenied);
}

// Takes out the resources that `check` refuses.
template <class Request, class Entry, class Response, class Check>
Verdict<Request> checking_each(Request& request, std::vector<Entry> Response::* entries, const Check& check) {
  Result<> outcome;
  return partly<Request>(
      request.resources, entries,
      [&](const auto& resource) { return (outcome = check(resource)).has_value(); },
      [&](const auto& resource, Entry& entry) {
        entry =
            refused(Entry{.resource_type = resource.resource_type, .resource_name = resource.resource_name},
                    outcome.error());
      });
}

// By group, the configs of which the caller becomes the sponsor if their change is made.
using Sponsored = std::map<std::string, std::vector<std::string>>;

Result<> check_side_doors(Call& call, const auto& resource, Sponsored& sponsored) {
  const std::string& name = resource.resource_name;
  const Result<config::Alteration> alteration = alteration_of(resource.configs);
  if (!alteration) return {};  // The handler refuses it.
  if (resource.resource_type == ConfigResourceType::kBroker)
    return check_broker_alteration(call, name.empty(), *alteration);
  if (resource.resource_type != ConfigResourceType::kGroup) return {};
  return check_group_alteration(call, name, *alteration).map([&](std::vector<std::string> configs) {
    if (!configs.empty()) sponsored[name] = std::move(configs);
  });
}

template <class Request>
Verdict<Request> altering(Call& call, Request& request) {
  Sponsored sponsored;
  Verdict<Request> verdict =
      checking_each(request, &AlterConfigsResponse::responses, [&](const auto& resource) {
        return check_resource(call, kAlterConfigs, resource.resource_type, resource.resource_name)
            .and_then([&] { return check_side_doors(call, resource, sponsored); });
      });
  if (sponsored.empty() || request.validate_only) return verdict;
  // No crash may keep a config and lose its sponsor.
  auto together = std::make_shared<storage::Journal::Together>(call.services.store.journal());
  return and_then(std::move(verdict),
                  [&call, sponsored = std::move(sponsored), together](AlterConfigsResponse& response) {
                    for (const AlterConfigsResponse::Resource& resource : response.responses) {
                      const auto found = sponsored.find(resource.resource_name);
                      if (found != sponsored.end() && resource.resource_type == ConfigResourceType::kGroup &&
                          resource.error == ErrorCode::kNone) {
                        call.services.security.sponsor(call.access().caller(), found->first, found->second);
                      }
                    }
                  });
}

}  // namespace

Verdict<DescribeConfigsRequest> authorize(Call& call, DescribeConfigsRequest& request) {
  return checking_each(request, &DescribeConfigsResponse::results, [&](const auto& resource) {
    return check_resource(call, kDescribeConfigs, resource.resource_type, resource.resource_name);
  });
}

Verdict<AlterConfigsRequest> authorize(Call& call, AlterConfigsRequest& request) {
  return altering(call, request);
}

Verdict<IncrementalAlterConfigsRequest> authorize(Call& call, IncrementalAlterConfigsRequest& request) {
  return altering(call, request);
}

}  // namespace daftar::broker
