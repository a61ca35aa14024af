#include "yaml_tree.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "daftar/base/bytes.h"
#include "daftar/config/text.h"

namespace daftar::config {
namespace {

constexpr std::size_t kDeepest = 16;
constexpr std::size_t kLargestTree = 32 * kMiB;  // A few aliases of aliases can stand for gigabytes.
constexpr std::string_view kMergeKey = "<<";

using Lines = std::map<std::string, int>;

int line_of(const YAML::Mark& mark) { return mark.line + 1; }

// Adds the entries of a map, or of a list of maps, whose keys are not taken yet.
void merge(YamlNode source, std::vector<YamlNode>& entries, Lines& taken) {
  if (source.kind != YamlNode::Kind::kMap && source.kind != YamlNode::Kind::kList) {
    throw YamlError(source.line, "<< takes a map, or a list of maps");
  }
  for (YamlNode& child : source.children) {
    if (source.kind == YamlNode::Kind::kList) {
      merge(std::move(child), entries, taken);
    } else if (taken.emplace(child.key, child.line).second) {
      entries.push_back(std::move(child));
    }
  }
}

// Turns keys and values, as they alternate in the text, into the entries of a map.
std::vector<YamlNode> pair_up(std::vector<YamlNode> items) {
  std::vector<YamlNode> entries;
  std::optional<YamlNode> merged;
  Lines taken;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    const YamlNode& key = items[i];
    YamlNode& value = items[i + 1];
    if (key.kind != YamlNode::Kind::kScalar)
      throw YamlError(key.line, "a key must be text; put it in quotes");
    if (const auto [first, fresh] = taken.emplace(key.text, key.line); !fresh) {
      throw YamlError(key.line,
                      fmt::format("{} is already given on line {}", quote(key.text), first->second));
    }
    value.key = key.text;
    value.line = key.line;
    if (key.text == kMergeKey) {
      merged = std::move(value);
    } else {
      entries.push_back(std::move(value));
    }
  }
  if (merged) merge(std::move(*merged), entries, taken);
  return entries;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  YamlNode take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(YamlNode::Kind::kNull, mark, "", anchor);
    close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    open(YamlNode::Kind::kScalar, mark, tag, anchor);
    open_.back().node.text = value;
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw YamlError(line_of(mark), "an alias cannot be inside its own anchor");
    open(YamlNode::Kind::kNull, mark, "", YAML::NullAnchor);
    open_.back().node = copy(found->second, line_of(mark), open_.size());
    open_.back().node.line = line_of(mark);
    close();
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(YamlNode::Kind::kList, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(YamlNode::Kind::kMap, mark, tag, anchor);
  }
  void OnMapEnd() override {
    std::vector<YamlNode>& children = open_.back().node.children;
    children = pair_up(std::move(children));
    close();
  }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
  };

  void admit(std::size_t text_size, int line, std::size_t depth) {
    if (depth > kDeepest) throw YamlError(line, fmt::format("it nests more than {} levels deep", kDeepest));
    size_ += sizeof(YamlNode) + text_size;
    if (size_ > kLargestTree) {
      throw YamlError(line, fmt::format("with aliases expanded, it needs over {} MiB", kLargestTree / kMiB));
    }
  }

  YamlNode copy(const YamlNode& node, int line, std::size_t depth) {
    admit(node.key.size() + node.text.size(), line, depth);
    YamlNode made{node.kind, node.line, node.key, node.text};
    made.children.reserve(node.children.size());
    for (const YamlNode& child : node.children) made.children.push_back(copy(child, line, depth + 1));
    return made;
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    // A tag such as !env or !include promises a substitution that would not happen. It is not quoted, as it
    // may be a password.
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw YamlError(line_of(mark), "tags are not supported; a value that begins with ! needs quotes");
    }
    admit(0, line_of(mark), open_.size() + 1);
    open_.push_back({{.kind = kind, .line = line_of(mark)}, anchor});
  }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    if (anchor != YAML::NullAnchor) anchored_[anchor] = copy(node, node.line, 1);
    if (open_.empty()) {
      root_ = std::move(node);
    } else {
      open_.back().node.children.push_back(std::move(node));
    }
  }

  std::vector<Open> open_;  // From the root to the node being read.
  std::map<YAML::anchor_t, YamlNode> anchored_;
  std::size_t size_ = 0;
  YamlNode root_;
};

// Left alone, yaml-cpp 0.7 would silently misread two things: lines that end in a bare CR, which it takes for
// one line, and a quote that is never closed, which swallows the rest of the file if white space ends it.
std::string guard_against_misreading(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

}  // namespace

YamlNode parse_yaml(const std::string& text) try {
  std::istringstream stream{guard_against_misreading(text)};
  YAML::Parser parser{stream};
  TreeBuilder builder;
  parser.HandleNextDocument(builder);
  YamlNode root = builder.take_root();

  // One empty document may follow, which is what a closing `---` makes.
  TreeBuilder rest;
  parser.HandleNextDocument(rest);
  if (const YamlNode second = rest.take_root(); second.kind != YamlNode::Kind::kNull || parser) {
    throw YamlError(second.line, "the file goes on after the end of its first YAML document");
  }
  return root;
} catch (const YAML::Exception& error) {
  // What follows a colon in the message is taken from the file, and may be part of a password.
  throw YamlError(line_of(error.mark), fmt::format("this is not valid YAML ({}): check the quotes, brackets "
                                                   "and colons up to here, and indent with plain spaces",
                                                   quote(error.msg.substr(0, error.msg.find(':')))));
}

}  // namespace daftar::config
