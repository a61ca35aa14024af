#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace daftar::config {

// A YAML value with aliases and merge keys already expanded. No map holds a key twice.
struct YamlNode {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  int line = 0;     // Of its key, if it has one.
  std::string key;  // In the map that holds it.
  std::string text;
  std::vector<YamlNode> children;
};

class YamlError : public std::runtime_error {
 public:
  YamlError(int at_line, const std::string& message) : std::runtime_error(message), line(at_line) {}
  int line;
};

// Throws YamlError, also when the tree would be too deep or too large.
YamlNode parse_yaml(const std::string& text);

}  // namespace daftar::config
