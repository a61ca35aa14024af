#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/simulated_file.h"

// The parts of SimulatedDisk that concern names. Tests use the disk, not these.
namespace daftar::testing {

struct SimulatedNode {
  bool is_directory = false;
  std::string path;  // The latest that it had.
  bool has_name = false;
  std::uint64_t handles = 0;
  std::uint64_t blocks_charged = 0;

  SimulatedFile file;
  std::map<std::string, std::shared_ptr<SimulatedNode>, std::less<>> entries;
};

// Directories, with what it takes to undo each change of a name that is not yet synced.
class SimulatedTree {
 public:
  using NodePtr = std::shared_ptr<SimulatedNode>;

  // A name in a directory, taken or not. With no directory, it is nowhere.
  struct Slot {
    NodePtr directory;
    std::string name;
    std::string path;

    NodePtr node() const;
  };

  SimulatedTree();

  // Null if there is none.
  NodePtr find(std::string_view path) const;
  // Nowhere, if the directory that would hold it is missing.
  Slot slot(const std::string& path) const;
  // The slots of all that is below a directory, each before that of the directory it is in.
  static std::vector<Slot> below(const NodePtr& directory);

  // Creates (from nowhere), renames, or removes (to nowhere), in one step. Returns what it displaced, if
  // anything.
  NodePtr move(const NodePtr& node, const Slot& from, const Slot& to);
  void sync(const SimulatedNode& directory);
  void cut_power(Odds odds);

 private:
  struct Move {
    NodePtr node;
    NodePtr displaced;
    Slot from;
    Slot to;
    bool from_synced = false;
    bool to_synced = false;
  };

  static void put(const Slot& slot, const NodePtr& node);
  void make_durable(const std::function<bool(const Move&)>& chosen);

  NodePtr root_;
  std::vector<Move> unsynced_;  // Oldest first.
};

}  // namespace daftar::testing
