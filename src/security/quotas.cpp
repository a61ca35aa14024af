#include "daftar/security/quotas.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "daftar/config/text.h"

namespace daftar::security {
namespace {

constexpr ErrorCode kInvalidQuota = ErrorCode::kInvalidRequest;
constexpr std::string_view kConnectionRate = "connection_creation_rate";

using Seconds = std::chrono::duration<double>;
using Name = std::optional<std::string>;

}  // namespace

bool is_enforced(std::string_view quota) {
  return quota == config::kProducerByteRate || quota == config::kConsumerByteRate;
}

Result<> check_quota(const QuotaKey& key, double value) {
  const auto& [entity, quota] = key;
  const bool fractional = quota == "request_percentage" || quota == "controller_mutation_rate";
  if (entity.ip ? quota != kConnectionRate : !fractional && !is_enforced(quota)) {
    return refuse(kInvalidQuota, "{} cannot have a quota named {}", to_string(entity), config::quote(quota));
  }
  const auto most = static_cast<double>(entity.ip ? INT32_MAX : INT64_MAX);
  if (std::isnan(value) || value <= 0 || value > most) {
    return refuse(kInvalidQuota, "{} must be above 0 and at most {}", quota, most);
  }
  if (!fractional && value != std::floor(value))
    return refuse(kInvalidQuota, "{} must be a whole number", quota);
  return {};
}

void Quotas::remove_declared() {
  std::erase_if(values_, [](const auto& entry) { return entry.second.origin == Origin::kDeclared; });
}

std::optional<Share> Quotas::find(std::string_view quota, std::string_view user,
                                  std::string_view client_id) const {
  if (values_.empty()) return std::nullopt;
  for (const Name& by_user : {Name{user}, Name{""}, Name{}}) {
    for (const Name& by_client : {Name{client_id}, Name{""}, Name{}}) {
      const auto found = values_.find({{by_user, by_client}, std::string{quota}});
      if (found == values_.end()) continue;
      const config::QuotaEntity sharers{by_user ? Name{user} : Name{}, by_client ? Name{client_id} : Name{}};
      return Share{{sharers, std::string{quota}}, found->second.amount};
    }
  }
  return std::nullopt;
}

double Allowance::State::debt_at(Instant now) const {
  return std::max(0.0, debt - bytes_per_second * Seconds{std::max(now, as_of) - as_of}.count());
}

Millis Allowance::use(std::size_t bytes, double bytes_per_second, Instant now) {
  const auto state = state_.lock();
  *state = {std::max(now, state->as_of), state->debt_at(now) + static_cast<double>(bytes), bytes_per_second};
  constexpr Seconds kLongest = Millis{std::numeric_limits<std::int32_t>::max()};
  const Seconds wait = Seconds{state->debt / bytes_per_second} - kBurst;
  return std::chrono::ceil<Millis>(std::clamp(wait, Seconds{0}, kLongest - Seconds{1}));
}

bool Allowance::is_paid_off(Instant now) const { return state_.lock()->debt_at(now) <= 0; }

// Clients choose their ids, so those that are of no more use are dropped as the table grows.
std::shared_ptr<Allowance> Allowances::of(const QuotaKey& sharers, Instant now) {
  const auto table = table_.lock();
  if (table->entries.size() >= table->sweep_at) {
    std::erase_if(table->entries, [&](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->is_paid_off(now);
    });
    table->sweep_at = 2 * table->entries.size() + 64;
  }
  std::shared_ptr<Allowance>& allowance = table->entries[sharers];
  if (!allowance) allowance = std::make_shared<Allowance>(now);
  return allowance;
}

}  // namespace daftar::security
