#include "daftar/config/alter.h"

#include <fmt/format.h>

#include <set>

#include "daftar/config/text.h"
#include "value_syntax.h"

namespace daftar::config {
namespace {

// Unknown keys are kept too, and each alteration stores them all again.
constexpr std::size_t kMostLiveKeys = 1000;
constexpr std::size_t kMostLiveBytes = std::size_t{256} << 10;

std::string edited_list(std::string_view list, const Edit& edit) {
  std::vector<std::string_view> items = split_list(list);
  const std::vector<std::string_view> given = split_list(edit.value);
  if (edit.operation == Operation::kAppend) {
    std::set<std::string_view> present{items.begin(), items.end()};
    for (const std::string_view item : given) {
      if (present.insert(item).second) items.push_back(item);
    }
  } else {
    const std::set<std::string_view> unwanted{given.begin(), given.end()};
    std::erase_if(items, [&](std::string_view item) { return unwanted.contains(item); });
  }
  return fmt::format("{}", fmt::join(items, ","));
}

Result<> apply(Properties& overrides, const Edit& edit, FindSetting find) {
  const std::string key{edit.key};
  switch (edit.operation) {
    case Operation::kSet:
      overrides[key] = edit.value;
      return {};
    case Operation::kDelete:
      overrides.erase(key);
      return {};
    case Operation::kAppend:
    case Operation::kSubtract: {
      const Setting* setting = find(key);
      if (setting == nullptr || setting->type != Type::kList) {
        return refuse(ErrorCode::kInvalidConfig, "{} is not a list, so it can only be set or deleted",
                      quote(key));
      }
      std::string& list = overrides.try_emplace(key, setting->initial.value_or("")).first->second;
      list = edited_list(list, edit);
      return {};
    }
  }
  return refuse(ErrorCode::kInvalidRequest, "there is no config operation {}",
                static_cast<int>(edit.operation));
}

// Kafka answers every fault here with INVALID_REQUEST.
Result<std::string> check_live_value(std::string_view key, std::string_view text, Reach reach) {
  const Setting* setting = find_broker_setting(key);
  if (setting == nullptr) {
    if (find_refused(key) == nullptr && !key.starts_with("daftar.")) return std::string{text};
    return refuse(ErrorCode::kInvalidRequest, "{}", check_broker_value(key, text).error().message);
  }
  if (!setting->live()) {
    return refuse(ErrorCode::kInvalidRequest, "{} can only be set when the broker starts", key);
  }
  if (setting->change == Change::kLivePerNode && reach == Reach::kCluster) {
    return refuse(ErrorCode::kInvalidRequest, "{} can only be set for a broker that is named by its id", key);
  }
  Result<std::string> value = normalize(*setting, key, text, Syntax::kKafka);
  if (!value) value.error().code = ErrorCode::kInvalidRequest;
  return value;
}

}  // namespace

Result<Properties> edited(Properties overrides, const Alteration& alteration, FindSetting find) {
  if (alteration.replaces_all) overrides.clear();
  for (const Edit& edit : alteration.edits) {
    if (const Result<> applied = apply(overrides, edit, find); !applied) return refusal_of(applied);
  }
  return overrides;
}

Result<Properties> check_live_values(const Properties& overrides, Reach reach) {
  std::size_t bytes = 0;
  for (const auto& [key, text] : overrides) bytes += key.size() + text.size();
  if (overrides.size() > kMostLiveKeys || bytes > kMostLiveBytes) {
    return refuse(ErrorCode::kPolicyViolation, "a broker may have at most {} overrides, of {} bytes in all",
                  kMostLiveKeys, kMostLiveBytes);
  }
  return check_each(overrides, [&](std::string_view key, std::string_view text) {
    return check_live_value(key, text, reach);
  });
}

}  // namespace daftar::config
