#include "section_reader.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "daftar/base/bytes.h"
#include "daftar/config/text.h"

namespace daftar::config {
namespace {

using Kind = YamlNode::Kind;

constexpr std::size_t kLargestFile = kMiB;

}  // namespace

Result<std::string> read_text(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  std::array<char, 4 * kKiB> chunk{};
  while (file && text.size() <= kLargestFile) {
    file.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > kLargestFile) {
    return refuse(ErrorCode::kInvalidConfig, "the file is over the limit of {} MiB", kLargestFile / kMiB);
  }
  if (!file.eof()) {
    return refuse(ErrorCode::kInvalidConfig, "cannot read the file: {}",
                  std::generic_category().message(errno));
  }
  return text;
}

bool SectionReader::is_map(const YamlNode& node, std::string_view complaint) {
  if (node.kind == Kind::kMap || node.kind == Kind::kNull) return true;
  draft_.error(at(node), std::string{complaint});
  return false;
}

bool SectionReader::is_scalar(const YamlNode& node) {
  if (node.kind != Kind::kScalar) draft_.error(at(node), fmt::format("{} needs a single value", node.key));
  return node.kind == Kind::kScalar;
}

std::vector<const YamlNode*> SectionReader::one_or_more(const YamlNode& node) {
  std::vector<const YamlNode*> items;
  if (node.kind == Kind::kScalar) items.push_back(&node);
  if (node.kind == Kind::kList) {
    for (const YamlNode& item : node.children) items.push_back(&item);
  }
  const auto has_text = [](const YamlNode* item) { return !split_list(item->text).empty(); };
  if (!items.empty() && std::ranges::all_of(items, has_text)) return items;
  draft_.error(at(node), fmt::format("{} needs a value, or a list of them", node.key));
  return {};
}

void SectionReader::unknown(const YamlNode& entry, std::initializer_list<std::string_view> known) {
  draft_.error(at(entry),
               fmt::format("unknown key {}; the nearest is {}", quote(entry.key), nearest(entry.key, known)));
}

std::string SectionReader::beside_file(std::string_view path) const {
  return std::filesystem::path{path_}.parent_path() / path;
}

}  // namespace daftar::config
