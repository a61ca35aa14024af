#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "draft.h"
#include "yaml_tree.h"

namespace daftar::config {

// The whole of a small file.
Result<std::string> read_text(const std::string& path);

// What the readers of a file's sections share. Each check notes its own error in the draft.
class SectionReader {
 public:
  SectionReader(Draft& draft, std::string path) : draft_(draft), path_(std::move(path)) {}

  Draft& draft() const { return draft_; }
  Place at(const YamlNode& node) const { return {path_, node.line}; }

 protected:
  // A key with nothing after it counts as an empty map.
  bool is_map(const YamlNode& node, std::string_view complaint);
  bool is_scalar(const YamlNode& node);
  // A single value, or those of a list.
  std::vector<const YamlNode*> one_or_more(const YamlNode& node);
  void unknown(const YamlNode& entry, std::initializer_list<std::string_view> known);
  // A relative path is taken from the file's directory.
  std::string beside_file(std::string_view path) const;

  Draft& draft_;
  std::string path_;
};

}  // namespace daftar::config
