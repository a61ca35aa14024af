#include "support/simulated_disk.h"

#include <algorithm>
#include <stdexcept>

#include "daftar/base/ids.h"
#include "support/simulated_tree.h"

namespace daftar::testing {
namespace {

using NodePtr = SimulatedTree::NodePtr;
using Slot = SimulatedTree::Slot;

[[noreturn]] void fail(std::errc error, const char* action, const std::string& path) {
  throw storage::IoError(std::make_error_code(error), std::string("cannot ") + action + ' ' + path);
}

std::uint64_t total_size(std::span<const ByteView> parts) {
  std::uint64_t total = 0;
  for (const ByteView part : parts) total += part.size();
  return total;
}

bool is_aligned(ByteView part) {
  return reinterpret_cast<std::uintptr_t>(part.data()) % kBlockSize == 0 && part.size() % kBlockSize == 0;
}

}  // namespace

struct SimulatedDisk::State {
  struct Refusals {
    std::uint64_t until = 0;  // Zero is never.
    std::errc error{};
    std::uint64_t met = 0;
  };

  State(std::uint64_t seed, std::uint64_t bytes) : random(seed), capacity(bytes) {}

  void require_power() const {
    if (failed) throw PowerCut{};
  }

  void require_descriptor(const char* action, const std::string& path) const {
    require_power();
    if (out_of_descriptors) fail(std::errc::too_many_files_open, action, path);
  }

  // It comes before anything is looked up, since other threads may run meanwhile.
  void wait() const {
    if (waiting) waiting();
    require_power();
  }

  // If this is the operation to refuse, does the harm and throws.
  void count(Operation kind, const char* action, const std::string& path, const auto& harm) {
    Refusals& due = refusals[raw(kind)];
    if (due.until == 0) return;
    --due.until;
    if (due.until > 0) return;
    ++due.met;
    harm();
    fail(due.error, action, path);
  }

  // Every change and sync passes through here. `perform` is told how many of its `steps` to take.
  void change(std::uint64_t steps, const auto& perform) {
    if (until_failure == 0) return perform(steps);
    if (--until_failure > 0) return perform(steps);
    failed = true;
    const std::array<std::uint64_t, 3> choices{0, random() % (steps + 1), steps};
    const std::uint64_t taken = choices[random() % choices.size()];
    try {
      if (taken > 0) perform(taken);
    } catch (const storage::IoError&) {
      throw PowerCut{};
    }
    throw PowerCut{};
  }

  void change(const auto& perform) {
    change(1, [&](std::uint64_t) { perform(); });
  }

  void sync(SimulatedNode& node) {
    change([&] {
      ++syncs;
      node.is_directory ? tree.sync(node) : node.file.sync();
    });
  }

  std::uint64_t free_blocks() const { return std::max(capacity / kBlockSize, used_blocks) - used_blocks; }

  // Follows whatever may have changed the space that a node holds.
  void charge(SimulatedNode& node) {
    const std::uint64_t blocks = node.is_directory ? 1 : node.file.blocks();
    used_blocks -= node.blocks_charged;
    node.blocks_charged = node.has_name || node.handles > 0 ? blocks : 0;
    used_blocks += node.blocks_charged;
  }

  void move(const NodePtr& node, const Slot& from, const Slot& to) {
    if (const NodePtr displaced = tree.move(node, from, to)) charge(*displaced);
    charge(*node);
  }

  NodePtr create(const std::string& path, bool is_directory) {
    const Slot slot = tree.slot(path);
    if (!slot.directory) fail(std::errc::no_such_file_or_directory, "create", path);
    auto node = std::make_shared<SimulatedNode>();
    node->is_directory = is_directory;
    change([&] {
      if (is_directory && free_blocks() == 0) fail(std::errc::no_space_on_device, "create", path);
      move(node, {}, slot);
    });
    return node;
  }

  NodePtr existing(const std::string& path, bool is_directory, const char* action) const {
    NodePtr node = tree.find(path);
    if (!node) fail(std::errc::no_such_file_or_directory, action, path);
    if (node->is_directory == is_directory) return node;
    fail(is_directory ? std::errc::not_a_directory : std::errc::is_a_directory, action, path);
  }

  std::vector<Slot> everything() const { return SimulatedTree::below(tree.find("")); }

  void start_next_process() {
    ++process;
    failed = false;
    until_failure = 0;
    refusals = {};
    open_files = 0;
    used_blocks = 0;
    for (const Slot& slot : everything()) {
      SimulatedNode& node = *slot.node();
      node.handles = 0;
      node.blocks_charged = 0;
      charge(node);
    }
  }

  std::mt19937_64 random;
  SimulatedTree tree;
  std::uint64_t capacity;
  std::uint64_t used_blocks = 0;

  std::uint64_t process = 0;
  std::uint64_t until_failure = 0;  // Zero is never.
  bool failed = false;
  std::array<Refusals, 3> refusals;
  bool out_of_descriptors = false;
  std::function<void()> waiting;

  std::uint64_t syncs = 0;
  std::uint64_t open_files = 0;
  std::uint64_t bytes_written = 0;
};

class SimulatedDisk::Handle final : public storage::File {
 public:
  Handle(std::shared_ptr<State> disk, NodePtr node)
      : disk_(std::move(disk)), node_(std::move(node)), process_(disk_->process) {
    ++disk_->open_files;
    ++node_->handles;
  }

  ~Handle() override {
    if (process_ != disk_->process) return;
    --disk_->open_files;
    --node_->handles;
    disk_->charge(*node_);
  }

  std::size_t read(std::uint64_t position, std::span<char> into) override {
    const SimulatedFile& file = awaited();
    disk_->count(Operation::kRead, "read", node_->path, [] {});
    return file.read(position, into);
  }

  bool read_cached(std::uint64_t position, std::span<char> into) override {
    return is_live() && disk_->random() % 2 == 0 && live().read(position, into) == into.size();
  }

  void write(std::uint64_t position, std::span<const ByteView> parts) override {
    put(position, parts, false);
  }

  void write_direct(std::uint64_t position, std::span<const ByteView> parts) override {
    if (live().is_buffered(position, total_size(parts))) {
      throw std::logic_error(node_->path + ": a direct write lands on a page with unsynced buffered bytes");
    }
    if (position % kBlockSize != 0 || !std::ranges::all_of(parts, is_aligned)) {
      throw std::logic_error(node_->path + ": a direct write is not aligned");
    }
    put(position, parts, true);
  }

  void start_sync() override { live(); }

  void sync() override {
    SimulatedFile& file = awaited();
    disk_->count(Operation::kSync, "sync", node_->path, [&] {
      file.cut_power({disk_->random, 50}, {disk_->random, 50});
      disk_->charge(*node_);
    });
    disk_->sync(*node_);
  }

  std::uint64_t size() override { return live().size(); }

  void truncate(std::uint64_t size) override {
    SimulatedFile& file = awaited();
    disk_->change([&] {
      file.truncate(size);
      disk_->charge(*node_);
    });
  }

  void allocate(std::uint64_t size) override {
    SimulatedFile& file = awaited();
    const std::uint64_t end = file.size();
    if (size <= end) return;
    disk_->change(size - end, [&](std::uint64_t length) {
      fill("allocate", end, length, [&](std::uint64_t fitting) { file.allocate(end + fitting); });
    });
  }

  void drop_cache() override { live(); }

 private:
  bool is_live() const { return process_ == disk_->process && !disk_->failed; }

  SimulatedFile& live() const {
    if (!is_live()) throw PowerCut{};
    return node_->file;
  }

  SimulatedFile& awaited() const {
    disk_->wait();
    return live();
  }

  void put(std::uint64_t position, std::span<const ByteView> parts, bool direct) {
    SimulatedFile& file = awaited();
    const std::uint64_t step = direct ? kBlockSize : 1;
    const std::uint64_t all = total_size(parts) / step;
    const auto perform = [&](std::uint64_t steps) {
      fill("write", position, steps * step, [&](std::uint64_t fitting) {
        file.write(position, parts, fitting, direct);
        disk_->bytes_written += fitting;
      });
    };
    disk_->count(Operation::kWrite, "write", node_->path, [&] { perform(disk_->random() % (all + 1)); });
    disk_->change(all, perform);
  }

  // Has `perform` fill as much of a range as there is space for, and fails unless that is all of it.
  void fill(const char* action, std::uint64_t position, std::uint64_t length, const auto& perform) {
    const std::uint64_t fitting = node_->file.fitting(position, length, disk_->free_blocks());
    perform(fitting);
    disk_->charge(*node_);
    if (fitting < length) fail(std::errc::no_space_on_device, action, node_->path);
  }

  std::shared_ptr<State> disk_;
  NodePtr node_;
  std::uint64_t process_;
};

SimulatedDisk::SimulatedDisk(std::uint64_t seed, std::uint64_t capacity)
    : state_(std::make_shared<State>(seed, capacity)) {}

SimulatedDisk::~SimulatedDisk() = default;

std::shared_ptr<storage::File> SimulatedDisk::open(const std::string& path, IfMissing if_missing) {
  state_->wait();
  state_->require_descriptor("open", path);
  if (if_missing == IfMissing::kCreate && !exists(path)) state_->create(path, false);
  return std::make_shared<Handle>(state_, state_->existing(path, false, "open"));
}

std::vector<storage::DirectoryEntry> SimulatedDisk::list(const std::string& directory) {
  state_->wait();
  state_->require_descriptor("list", directory);
  const NodePtr listed = state_->existing(directory, true, "list");
  std::vector<storage::DirectoryEntry> entries;
  entries.reserve(listed->entries.size());
  for (const auto& [name, node] : listed->entries)
    entries.push_back({name, node->is_directory, node->file.size()});
  return entries;
}

void SimulatedDisk::make_directory(const std::string& path) {
  state_->wait();
  if (!exists(path)) state_->create(path, true);
  state_->existing(path, true, "create");
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  state_->wait();
  const Slot source = state_->tree.slot(from);
  const Slot target = state_->tree.slot(to);
  const NodePtr node = source.node();
  if (!node || !target.directory) fail(std::errc::no_such_file_or_directory, "rename", from);
  if (from == to) return;
  if (to.starts_with(from + '/')) fail(std::errc::invalid_argument, "rename", from);
  if (target.node() && !state_->existing(to, node->is_directory, "replace")->entries.empty()) {
    fail(std::errc::directory_not_empty, "replace", to);
  }
  state_->change([&] { state_->move(node, source, target); });
}

void SimulatedDisk::remove(const std::string& path) {
  state_->wait();
  const Slot top = state_->tree.slot(path);
  if (!top.node()) return;
  if (top.node()->is_directory) state_->require_descriptor("remove", path);
  std::vector<Slot> doomed = SimulatedTree::below(top.node());
  doomed.push_back(top);
  state_->change(doomed.size(), [&](std::uint64_t count) {
    for (const Slot& slot : std::span{doomed}.first(count)) state_->move(slot.node(), slot, {});
  });
}

void SimulatedDisk::sync_directory(const std::string& path) {
  state_->wait();
  state_->require_descriptor("sync", path);
  state_->count(Operation::kSync, "sync", path, [] {});
  state_->sync(*state_->existing(path, true, "sync"));
}

bool SimulatedDisk::sync_everything() {
  state_->wait();
  if (state_->random() % 2 == 0) return false;
  state_->count(Operation::kSync, "sync the volume of", "", [] {});
  for (const Slot& slot : state_->everything()) state_->sync(*slot.node());
  state_->sync(*state_->tree.find(""));
  return true;
}

storage::VolumeSpace SimulatedDisk::space() {
  state_->require_power();
  return {state_->capacity, state_->free_blocks() * kBlockSize};
}

void SimulatedDisk::fail_after(std::uint64_t count) {
  if (count == 0) throw std::logic_error("fail_after counts from 1");
  state_->until_failure = count;
}

void SimulatedDisk::fail_now() { state_->failed = true; }
bool SimulatedDisk::has_failed() const { return state_->failed; }

void SimulatedDisk::refuse_after(Operation kind, std::uint64_t count, std::errc error) {
  state_->refusals[raw(kind)].until = count;
  state_->refusals[raw(kind)].error = error;
}

void SimulatedDisk::call_off_failures() {
  state_->until_failure = 0;
  for (State::Refusals& each : state_->refusals) each.until = 0;
}

std::uint64_t SimulatedDisk::refused(Operation kind) const { return state_->refusals[raw(kind)].met; }
void SimulatedDisk::set_out_of_descriptors(bool out) { state_->out_of_descriptors = out; }
void SimulatedDisk::on_wait(std::function<void()> hook) { state_->waiting = std::move(hook); }

void SimulatedDisk::cut_power() {
  // One cut in six loses everything, and one keeps everything. In the rest, the names, and each file's bytes
  // and sizes, have odds of their own.
  static constexpr std::array<unsigned, 6> kPercents{Odds::kNever, Odds::kAlways, 10, 50, 50, 90};
  std::mt19937_64& random = state_->random;
  const auto any_odds = [&] { return Odds{random, kPercents[random() % kPercents.size()]}; };
  const Odds overall = any_odds();
  const auto next_odds = [&] { return overall.certain() ? overall : any_odds(); };

  state_->tree.cut_power(next_odds());
  for (const Slot& slot : state_->everything()) {
    const Odds for_bytes = next_odds();
    slot.node()->file.cut_power(for_bytes, next_odds());
  }
  state_->start_next_process();
}

void SimulatedDisk::revive() { state_->start_next_process(); }

void SimulatedDisk::set_capacity(std::uint64_t bytes) { state_->capacity = bytes; }

std::uint64_t SimulatedDisk::syncs() const { return state_->syncs; }
std::uint64_t SimulatedDisk::open_files() const { return state_->open_files; }
std::uint64_t SimulatedDisk::bytes_written() const { return state_->bytes_written; }
std::uint64_t SimulatedDisk::used() const { return state_->used_blocks * kBlockSize; }

bool SimulatedDisk::exists(const std::string& path) const { return state_->tree.find(path) != nullptr; }

std::vector<std::string> SimulatedDisk::files() const {
  std::vector<std::string> paths;
  for (const Slot& slot : state_->everything()) {
    if (!slot.node()->is_directory) paths.push_back(slot.path);
  }
  std::ranges::sort(paths);
  return paths;
}

Bytes SimulatedDisk::contents(const std::string& path) const {
  const NodePtr node = state_->existing(path, false, "read");
  Bytes bytes(node->file.size(), '\0');
  node->file.read(0, bytes);
  return bytes;
}

void SimulatedDisk::overwrite(const std::string& path, std::uint64_t position, ByteView bytes) {
  const NodePtr node = state_->existing(path, false, "write");
  node->file.write(position, {&bytes, 1}, bytes.size(), false);
  node->file.sync();
  state_->charge(*node);
}

void SimulatedDisk::set_contents(const std::string& path, ByteView bytes) {
  state_->existing(path, false, "write")->file.truncate(0);
  overwrite(path, 0, bytes);
}

}  // namespace daftar::testing
