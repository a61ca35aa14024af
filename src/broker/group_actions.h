#pragma once

#include <optional>
#include <string_view>

#include "daftar/base/result.h"
#include "daftar/broker/call.h"
#include "daftar/config/alter.h"

// Group configs that are never stored: setting one does something to the group, once.
namespace daftar::broker {

struct Action {
  Call& call;
  std::string_view group;
  std::string_view value;  // With its pieces joined.
  bool validate_only = false;
};

// Nothing if the alteration names no action. Call it within one round of the journal.
std::optional<Result<>> act_on_group(Call& call, std::string_view group, const config::Alteration& alteration,
                                     bool validate_only);

// Each runs on the event loop, and holds the call until what it did is durable.
Result<> seek_group(const Action& action);
Result<> redrive_queue(const Action& action);
Result<> purge_queue(const Action& action);

}  // namespace daftar::broker
