#include "computed_configs.h"

#include <algorithm>
#include <array>

#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/protocol/config_pieces.h"

namespace daftar::broker {
namespace {

using protocol::DescribeConfigsResponse;
using protocol::kLongestPiece;

struct Computed {
  std::string_view key;
  replay::Held<std::string> (*value)(Services& services, std::string_view group, security::Access& asker);
};

constexpr auto kComputed = std::to_array<Computed>({
    {"daftar.lag", lag_as_json},
    {"daftar.queue.status", queue_status_as_json},
});

// A few bytes of request can ask for megabytes of reply, any number of times.
constexpr std::size_t kMostBytes = 64 * kMiB;

struct Wanted {
  std::size_t resource = 0;
  const Computed* computed = nullptr;
};

std::vector<Wanted> wanted_by(const protocol::DescribeConfigsRequest& request,
                              const DescribeConfigsResponse& response) {
  std::vector<Wanted> wanted;
  for (std::size_t index = 0; index < request.resources.size(); ++index) {
    const auto& asked = request.resources[index];
    const bool described = response.results[index].error == ErrorCode::kNone;
    if (!described || asked.resource_type != protocol::ConfigResourceType::kGroup ||
        !asked.configuration_keys)
      continue;
    for (const Computed& computed : kComputed) {
      if (std::ranges::count(*asked.configuration_keys, computed.key) > 0)
        wanted.push_back({index, &computed});
    }
  }
  return wanted;
}

void add_pieces(DescribeConfigsResponse::Resource& resource, std::string_view key, std::string_view value) {
  for (std::size_t index = 0; index == 0 || index * kLongestPiece < value.size(); ++index) {
    resource.configs.push_back({.name = protocol::piece_name(key, index),
                                .value = std::string{value.substr(index * kLongestPiece, kLongestPiece)},
                                .read_only = true,
                                .config_source = protocol::ConfigSource::kDefault,
                                .config_type = protocol::ConfigType::kString});
  }
}

Ticket compute(Services& services, security::Access& asker, const std::vector<Wanted>& wanted,
               DescribeConfigsResponse& response) {
  Ticket latest{};
  std::size_t bytes = 0;
  for (const auto& [index, computed] : wanted) {
    DescribeConfigsResponse::Resource& resource = response.results[index];
    if (bytes > kMostBytes) {
      resource.configs.clear();
      resource = refused(std::move(resource),
                         {ErrorCode::kPolicyViolation,
                          fmt::format("the reply is over {} MiB; ask for less", kMostBytes / kMiB)});
      continue;
    }
    const auto [value, ticket] = computed->value(services, resource.resource_name, asker);
    add_pieces(resource, computed->key, value);
    bytes += value.size();
    latest = std::max(latest, ticket);
  }
  return latest;
}

}  // namespace

void reply_with_computed_configs(Call& call, const protocol::DescribeConfigsRequest& request,
                                 DescribeConfigsResponse response, Reply<DescribeConfigsResponse> reply) {
  std::vector<Wanted> wanted = wanted_by(request, response);
  if (wanted.empty()) return reply(std::move(response), call.ticket);
  call.services.environment.workers.post(
      [&services = call.services, ticket = call.ticket, asker = call.access(), wanted = std::move(wanted),
       response = std::move(response), reply = std::move(reply)]() mutable {
        const Ticket latest = compute(services, asker, wanted, response);
        reply(std::move(response), std::max(ticket, latest));
      });
}

}  // namespace daftar::broker
