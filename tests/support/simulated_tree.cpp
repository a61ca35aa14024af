#include "support/simulated_tree.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace daftar::testing {
namespace {

std::string join(const std::string& directory, const std::string& name) {
  return directory.empty() ? name : directory + '/' + name;
}

void set_paths(SimulatedNode& node, const std::string& path) {
  node.path = path;
  for (const auto& [name, child] : node.entries) set_paths(*child, join(path, name));
}

void collect(const SimulatedTree::NodePtr& directory, std::vector<SimulatedTree::Slot>& slots) {
  for (const auto& [name, child] : directory->entries) {
    collect(child, slots);
    slots.push_back({directory, name, child->path});
  }
}

}  // namespace

SimulatedTree::NodePtr SimulatedTree::Slot::node() const {
  if (!directory) return nullptr;
  const auto found = directory->entries.find(name);
  return found == directory->entries.end() ? nullptr : found->second;
}

SimulatedTree::SimulatedTree() : root_(std::make_shared<SimulatedNode>()) { root_->is_directory = true; }

SimulatedTree::NodePtr SimulatedTree::find(std::string_view path) const {
  NodePtr node = root_;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    const auto found = node->entries.find(name);
    if (found == node->entries.end()) return nullptr;
    node = found->second;
  }
  return node;
}

SimulatedTree::Slot SimulatedTree::slot(const std::string& path) const {
  const std::size_t slash = path.rfind('/');
  const std::size_t name_at = slash == std::string::npos ? 0 : slash + 1;
  NodePtr directory = find(std::string_view{path}.substr(0, name_at));
  if (!directory || !directory->is_directory || name_at == path.size()) return {};
  return {std::move(directory), path.substr(name_at), path};
}

std::vector<SimulatedTree::Slot> SimulatedTree::below(const NodePtr& directory) {
  std::vector<Slot> slots;
  collect(directory, slots);
  return slots;
}

SimulatedTree::NodePtr SimulatedTree::move(const NodePtr& node, const Slot& from, const Slot& to) {
  NodePtr displaced = to.node();
  unsynced_.push_back({node, displaced, from, to, !from.directory, !to.directory});
  put(from, nullptr);
  put(to, node);
  if (to.directory) set_paths(*node, to.path);
  return displaced;
}

void SimulatedTree::sync(const SimulatedNode& directory) {
  for (Move& move : unsynced_) {
    move.from_synced = move.from_synced || move.from.directory.get() == &directory;
    move.to_synced = move.to_synced || move.to.directory.get() == &directory;
  }
  make_durable([](const Move& move) { return move.from_synced && move.to_synced; });
}

void SimulatedTree::cut_power(Odds odds) {
  make_durable([odds](const Move&) { return odds.spares(); });
  for (const Move& move : unsynced_ | std::views::reverse) {
    put(move.to, move.displaced);
    put(move.from, move.node);
  }
  unsynced_.clear();
  set_paths(*root_, "");
}

void SimulatedTree::put(const Slot& slot, const NodePtr& node) {
  if (!slot.directory) return;
  if (const NodePtr old = slot.node()) old->has_name = false;
  if (node) {
    slot.directory->entries[slot.name] = node;
    node->has_name = true;
  } else {
    slot.directory->entries.erase(slot.name);
  }
}

// A durable move takes with it the earlier ones that it could not have happened without: those of the same
// names, and those that emptied a directory which it removes.
void SimulatedTree::make_durable(const std::function<bool(const Move&)>& chosen) {
  std::set<std::pair<const SimulatedNode*, std::string>> names;
  std::set<const SimulatedNode*> removed;
  const auto needed = [&](const Slot& slot) {
    if (!slot.directory || names.empty()) return false;
    return removed.contains(slot.directory.get()) || names.contains({slot.directory.get(), slot.name});
  };
  for (Move& move : unsynced_ | std::views::reverse) {
    if (!needed(move.from) && !needed(move.to) && !chosen(move)) continue;
    names.emplace(move.from.directory.get(), move.from.name);
    names.emplace(move.to.directory.get(), move.to.name);
    removed.insert(move.to.directory ? move.displaced.get() : move.node.get());
    move.node = nullptr;
  }
  std::erase_if(unsynced_, [](const Move& move) { return !move.node; });
}

}  // namespace daftar::testing
