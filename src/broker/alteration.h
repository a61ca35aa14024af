#pragma once

#include <unordered_set>

#include "daftar/config/alter.h"
#include "daftar/config/text.h"
#include "daftar/protocol/alter_configs.h"

// What either kind of request asks of one resource's configs.
namespace daftar::broker {

inline config::Operation operation_of(const protocol::AlterConfigsRequest::Config&) {
  return config::Operation::kSet;
}

inline config::Operation operation_of(const protocol::IncrementalAlterConfigsRequest::Config& entry) {
  return config::Operation{raw(entry.config_operation)};
}

// The alteration views `configs`.
template <class Config>
Result<config::Alteration> alteration_of(const std::vector<Config>& configs) {
  config::Alteration alteration{.replaces_all =
                                    std::is_same_v<Config, protocol::AlterConfigsRequest::Config>};
  std::unordered_set<std::string_view> seen;
  for (const Config& entry : configs) {
    const config::Operation operation = operation_of(entry);
    if (!seen.insert(entry.name).second) {
      return refuse(ErrorCode::kInvalidRequest, "{} is given more than once", config::quote(entry.name));
    }
    if (!entry.value && operation != config::Operation::kDelete) {
      return refuse(ErrorCode::kInvalidRequest, "the value of {} cannot be null", config::quote(entry.name));
    }
    alteration.edits.push_back({entry.name, operation, entry.value ? *entry.value : std::string_view{}});
  }
  return alteration;
}

}  // namespace daftar::broker
