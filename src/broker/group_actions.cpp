#include "group_actions.h"

#include <algorithm>
#include <array>
#include <map>

#include "daftar/protocol/config_pieces.h"

namespace daftar::broker {
namespace {

struct Acting {
  std::string_view key;
  Result<> (*act)(const Action& action);
};

constexpr auto kActing = std::to_array<Acting>({
    {"daftar.seek", seek_group},
    {"daftar.redrive", redrive_queue},
    {"daftar.purge", purge_queue},
});

// Some clients send configs in no particular order, so the pieces go by their names.
Result<std::string> joined_value(std::string_view key, const config::Alteration& alteration) {
  std::map<std::string_view, std::string_view> set;
  for (const config::Edit& edit : alteration.edits) {
    if (edit.operation == config::Operation::kSet) set.emplace(edit.key, edit.value);
  }
  std::string value;
  for (std::size_t index = 0; index < alteration.edits.size(); ++index) {
    const auto piece = set.find(protocol::piece_name(key, index));
    if (piece == set.end())
      return refuse(ErrorCode::kInvalidRequest, "{} can only be set, and not along with other configs", key);
    value += piece->second;
  }
  return value;
}

}  // namespace

std::optional<Result<>> act_on_group(Call& call, std::string_view group, const config::Alteration& alteration,
                                     bool validate_only) {
  const auto* const acting = std::ranges::find_if(kActing, [&](const Acting& each) {
    return std::ranges::count(alteration.edits, each.key, &config::Edit::key) > 0;
  });
  if (acting == kActing.end()) return std::nullopt;
  if (group.empty()) return Result<>{refuse(ErrorCode::kInvalidRequest, "the group has no name")};
  return joined_value(acting->key, alteration).and_then([&](const std::string& value) {
    return acting->act({call, group, value, validate_only});
  });
}

}  // namespace daftar::broker
