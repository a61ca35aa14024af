#pragma once

#include <map>
#include <string>

#include "records.h"

namespace daftar::group {

// One group's committed offsets.
class OffsetTable {
 public:
  using Partitions = std::map<std::int32_t, CommittedOffset>;  // Never empty.
  using Topics = std::map<std::string, Partitions, std::less<>>;

  void apply(const OffsetRecord& record);

  const Topics& topics() const { return topics_; }
  std::size_t stored_bytes() const { return stored_bytes_; }
  // Null if nothing is committed.
  const Partitions* find(std::string_view topic) const;
  const CommittedOffset* find(std::string_view topic, std::int32_t partition) const;

 private:
  Topics topics_;
  std::size_t stored_bytes_ = 0;
};

}  // namespace daftar::group
