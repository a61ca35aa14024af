#include <map>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "alteration.h"
#include "daftar/broker/services.h"
#include "daftar/queue/queues.h"
#include "daftar/storage/store.h"
#include "disk_limit.h"
#include "group_actions.h"
#include "root_logger.h"

namespace daftar::broker {
namespace {

using protocol::AlterConfigsRequest;
using protocol::AlterConfigsResponse;
using protocol::ConfigResourceType;
using protocol::IncrementalAlterConfigsRequest;

constexpr std::size_t kMostResources = 10'000;

Result<> alter(Call& call, ConfigResourceType type, std::string_view name,
               const config::Alteration& alteration, catalog::Mode mode) {
  catalog::Catalog& catalog = call.services.catalog;
  switch (type) {
    case ConfigResourceType::kTopic:
      return catalog.alter_topic(name, alteration, mode);
    case ConfigResourceType::kGroup:
      if (auto acted = act_on_group(call, name, alteration, mode == catalog::Mode::kValidateOnly))
        return *acted;
      return catalog.alter_group(name, alteration, mode).map([&] { call.services.queues.settle(name); });
    case ConfigResourceType::kBroker:
      if (name.empty()) return catalog.alter_broker(config::Reach::kCluster, alteration, mode);
      return check_node(catalog, name).and_then([&] {
        return catalog.alter_broker(config::Reach::kNode, alteration, mode);
      });
    case ConfigResourceType::kBrokerLogger:
      return check_node(catalog, name).and_then([&] {
        return alter_root_logger(alteration, mode == catalog::Mode::kValidateOnly);
      });
    case ConfigResourceType::kClientMetrics:
      return refuse(ErrorCode::kInvalidRequest, "this version collects no metrics from clients");
    default:
      return refuse(ErrorCode::kInvalidRequest, "there is no resource type {}", raw(type));
  }
}

template <class Request>
AlterConfigsResponse alter_all(Call& call, const Request& request) {
  using Resource = typename Request::Resource;
  std::map<std::pair<ConfigResourceType, std::string_view>, int> times;
  for (const Resource& resource : request.resources)
    ++times[{resource.resource_type, resource.resource_name}];

  const auto alter_one = [&](const Resource& resource) -> Result<> {
    if (request.resources.size() > kMostResources) {
      return refuse(ErrorCode::kPolicyViolation, "one request may alter at most {} resources",
                    kMostResources);
    }
    if (times[{resource.resource_type, resource.resource_name}] > 1) {
      return refuse(ErrorCode::kInvalidRequest, "the request names this resource more than once");
    }
    return alteration_of(resource.configs).and_then([&](const config::Alteration& alteration) {
      const auto together = call.services.store.together();
      return alter(call, resource.resource_type, resource.resource_name, alteration, mode_of(request));
    });
  };

  AlterConfigsResponse response;
  response.responses.reserve(request.resources.size());
  for (const Resource& resource : request.resources) {
    AlterConfigsResponse::Resource entry{.resource_type = resource.resource_type,
                                         .resource_name = resource.resource_name};
    response.responses.push_back(with_outcome(std::move(entry), alter_one(resource)));
  }
  follow_disk_limit(call.services);
  return response;
}

}  // namespace

AlterConfigsResponse handle(Call& call, const AlterConfigsRequest& request) {
  return alter_all(call, request);
}

AlterConfigsResponse handle(Call& call, const IncrementalAlterConfigsRequest& request) {
  return alter_all(call, request);
}

}  // namespace daftar::broker
