#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/security/security.h"
#include "security_handlers.h"

namespace daftar::broker {
namespace {

using config::QuotaEntity;
using namespace protocol;
using MatchType = DescribeClientQuotasRequest::MatchType;
using Part = std::optional<std::string> QuotaEntity::*;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidRequest;
constexpr std::size_t kMostEntities = 10'000;
constexpr std::size_t kMostOps = 64;
constexpr std::array<std::pair<std::string_view, Part>, 3> kParts{
    {{"user", &QuotaEntity::user}, {"client-id", &QuotaEntity::client_id}, {"ip", &QuotaEntity::ip}}};

// Fills in the part of this type, which must still be empty.
Result<Part> add_part(QuotaEntity& entity, std::string_view type, std::string name, ErrorCode if_unknown) {
  const auto* found = std::ranges::find(kParts, type, [](const auto& each) { return each.first; });
  if (found == kParts.end()) {
    return refuse(type.empty() ? kInvalid : if_unknown, "there is no entity type {}", config::quote(type));
  }
  if (entity.*found->second) return refuse(kInvalid, "the entity type {} is given more than once", type);
  entity.*found->second = std::move(name);
  if (entity.ip && (entity.user || entity.client_id))
    return refuse(kInvalid, "ip cannot go with user or client-id");
  return found->second;
}

Result<QuotaEntity> entity_of(const std::vector<QuotaEntityPart>& parts) {
  if (parts.empty()) return refuse(kInvalid, "the entity is empty");
  QuotaEntity entity;
  for (const auto& [type, name] : parts) {
    if (name == "") return refuse(kInvalid, "a name cannot be empty; null stands for the default");
    if (const Result<Part> added = add_part(entity, type, name.value_or(""), kInvalid); !added)
      return refusal_of(added);
  }
  if (entity.ip && !entity.ip->empty() && !AddressRange::parse(*entity.ip)) {
    return refuse(kInvalid, "{} is no IP address", config::quote(*entity.ip));
  }
  return entity;
}

std::vector<QuotaEntityPart> parts_of(const QuotaEntity& entity) {
  std::vector<QuotaEntityPart> parts;
  for (const auto& [type, part] : kParts) {
    if (const auto& name = entity.*part)
      parts.push_back({std::string{type}, name->empty() ? std::nullopt : name});
  }
  return parts;
}

Result<> check_filter(const DescribeClientQuotasRequest& request) {
  QuotaEntity named;
  for (const auto& [type, how, match] : request.components) {
    if (const Result<Part> added = add_part(named, type, "", ErrorCode::kUnsupportedVersion); !added)
      return refusal_of(added);
    if (how < MatchType::kExact || how > MatchType::kAny)
      return refuse(kInvalid, "there is no match type {}", raw(how));
    if (match.has_value() != (how == MatchType::kExact)) {
      return refuse(kInvalid, "an exact match needs a name, and no other takes one");
    }
  }
  return {};
}

bool matches(const DescribeClientQuotasRequest& request, const std::vector<QuotaEntityPart>& entity) {
  const auto is_met = [&](const DescribeClientQuotasRequest::Component& wanted) {
    const auto part = std::ranges::find(entity, wanted.entity_type, &QuotaEntityPart::entity_type);
    return part != entity.end() &&
           (wanted.match_type == MatchType::kAny || part->entity_name == wanted.match);
  };
  return std::ranges::all_of(request.components, is_met) &&
         (!request.strict || entity.size() == request.components.size());
}

Result<> alter(Call& call, const QuotaEntity& entity, const std::vector<AlterClientQuotasRequest::Op>& ops,
               bool validate_only) {
  if (ops.size() > kMostOps) return refuse(kInvalid, "an entity takes at most {} changes at once", kMostOps);
  std::vector<security::QuotaChange> changes;
  std::set<std::string_view> seen;
  for (const auto& [key, value, remove] : ops) {
    if (!seen.insert(key).second) return refuse(kInvalid, "{} is given more than once", config::quote(key));
    changes.push_back({{entity, key}, remove ? std::nullopt : std::optional{value}});
  }
  return call.services.security.change_quotas(call.access().caller(), changes, validate_only);
}

}  // namespace

DescribeClientQuotasResponse handle(Call& call, const DescribeClientQuotasRequest& request) {
  if (const Result<> valid = check_filter(request); !valid)
    return refused(DescribeClientQuotasResponse{}, valid.error());
  std::vector<DescribeClientQuotasResponse::Entry> entries;
  for (const auto& [entity, values] : call.services.security.describe_quotas()) {
    DescribeClientQuotasResponse::Entry entry{parts_of(entity)};
    if (!matches(request, entry.entity)) continue;
    for (const auto& [key, value] : values) entry.values.push_back({key, value});
    entries.push_back(std::move(entry));
  }
  return {.error_message = "", .entries = std::move(entries)};
}

AlterClientQuotasResponse refuse_all(const AlterClientQuotasRequest& request, const Refusal& why) {
  AlterClientQuotasResponse response;
  for (const auto& asked : request.entries) {
    response.entries.push_back(refused(AlterClientQuotasResponse::Entry{.entity = asked.entity}, why));
  }
  return response;
}

AlterClientQuotasResponse handle(Call& call, const AlterClientQuotasRequest& request) {
  if (request.entries.size() > kMostEntities) {
    return refuse_all(request, {ErrorCode::kPolicyViolation,
                                fmt::format("one request may alter at most {} entities", kMostEntities)});
  }
  std::map<QuotaEntity, int> times;
  for (const auto& asked : request.entries) {
    if (const Result<QuotaEntity> entity = entity_of(asked.entity)) ++times[*entity];
  }
  AlterClientQuotasResponse response;
  for (const auto& asked : request.entries) {
    const Result<QuotaEntity> entity = entity_of(asked.entity);
    const int count = entity ? std::exchange(times[*entity], 0) : 1;
    if (count == 0) continue;
    const Result<> outcome = entity.and_then([&](const QuotaEntity& valid) -> Result<> {
      if (count > 1) return refuse(kInvalid, "the request names this entity more than once");
      return alter(call, valid, asked.ops, request.validate_only);
    });
    response.entries.push_back(
        with_outcome(AlterClientQuotasResponse::Entry{.entity = asked.entity}, outcome));
  }
  return response;
}

}  // namespace daftar::broker
