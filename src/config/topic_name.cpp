#include "daftar/config/topic_name.h"

#include <algorithm>
#include <array>
#include <functional>

#include "daftar/base/bytes.h"
#include "daftar/config/text.h"

namespace daftar::config {
namespace {

constexpr std::size_t kLongestName = 249;
constexpr std::size_t kLongestDirectoryName = 255;

constexpr auto kReserved = std::to_array<std::string_view>({
    "__cluster_metadata",
    "__consumer_offsets",
    "__daftar_catalog",
    "__share_group_state",
    "__transaction_state",
});

bool is_legal(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '.' || letter == '_' || letter == '-';
}

}  // namespace

Result<> check_topic_name(std::string_view name) {
  if (name.empty() || name == "." || name == "..") {
    return refuse(ErrorCode::kInvalidTopic, "a topic cannot be named {}", quote(name));
  }
  if (name.size() > kLongestName) {
    return refuse(ErrorCode::kInvalidTopic, "a topic name has at most {} characters, but {} has {}",
                  kLongestName, quote(name), name.size());
  }
  if (!std::ranges::all_of(name, is_legal)) {
    return refuse(ErrorCode::kInvalidTopic,
                  "the topic name {} may hold only ASCII letters, digits, '.', '_' and '-'", quote(name));
  }
  return {};
}

bool is_reserved_topic(std::string_view name) { return std::ranges::count(kReserved, name) > 0; }

std::string collision_key(std::string_view name) {
  std::string key{name};
  std::ranges::replace(key, '.', '_');
  return key;
}

Result<> check_partition_count(std::string_view name, std::int32_t partitions) {
  if (partitions < 1) {
    return refuse(ErrorCode::kInvalidPartitions, "a topic needs at least 1 partition, not {}", partitions);
  }
  if (name.size() + 1 + std::to_string(partitions - 1).size() > kLongestDirectoryName) {
    return refuse(ErrorCode::kInvalidPartitions,
                  "the name is too long for {} partitions: <topic>-<partition> must fit in {} bytes",
                  partitions, kLongestDirectoryName);
  }
  return {};
}

std::string default_dead_letter_topic(std::string_view prefix, std::string_view owner) {
  std::string name = fmt::format("{}{}", prefix, owner);
  if (check_topic_name(name) && !name.starts_with("__")) return name;
  name.resize(std::min(name.size(), kLongestName - std::string_view{"-01234567"}.size()));
  std::ranges::replace_if(name, std::not_fn(is_legal), '-');
  if (name.starts_with("__")) name.front() = '-';
  return fmt::format("{}-{:08x}", name, crc32c(owner));
}

}  // namespace daftar::config
