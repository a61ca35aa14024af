#pragma once

#include <algorithm>
#include <memory>
#include <ranges>
#include <set>
#include <vector>

#include "daftar/replay/state_log.h"

namespace daftar::testing {

// What a state log holds. It outlives the logs opened on it, as a disk outlives a process.
struct StoredEntries {
  std::vector<replay::Entry> entries;
  Ticket ticket{};  // Of the latest append.

  // Keeps only each key's last entry, and that only if it has a value: the most that compaction may drop.
  void compact() {
    std::set<Bytes> seen;
    std::vector<replay::Entry> kept;
    for (const replay::Entry& entry : std::views::reverse(entries)) {
      if (seen.insert(entry.key).second && entry.value) kept.push_back(entry);
    }
    entries.assign(kept.rbegin(), kept.rend());
  }
};

// A state log in memory. Each append gets the next ticket.
class FakeStateLog final : public replay::StateLog {
 public:
  explicit FakeStateLog(StoredEntries& stored) : stored_(stored) {}

  Ticket append(std::span<const replay::Entry> entries) override {
    stored_.entries.insert(stored_.entries.end(), entries.begin(), entries.end());
    stored_.ticket = Ticket{raw(stored_.ticket) + 1};
    return stored_.ticket;
  }

  void replay(const std::function<void(ByteView key, std::optional<ByteView> value)>& visit) override {
    for (const replay::Entry& entry : stored_.entries) visit(entry.key, entry.value);
  }

 private:
  StoredEntries& stored_;
};

}  // namespace daftar::testing
