#pragma once

#include <map>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include "records.h"

namespace daftar::group {

// The offsets that open transactions hold for the groups of one shard.
class StagedOffsets {
 public:
  struct Key {
    std::string group;
    std::string topic;
    std::int32_t partition = 0;
    ProducerId producer = kNoProducer;

    using View = std::tuple<std::string_view, std::string_view, std::int32_t, ProducerId>;
    View view() const { return {group, topic, partition, producer}; }
    StagedRecord tombstone() const { return {group, topic, partition, producer}; }
  };

 private:
  // A tuple of a key's first few fields is equivalent to every key that begins so.
  struct ByPrefix {
    using is_transparent = void;
    bool operator()(const Key& a, const Key& b) const { return a.view() < b.view(); }
    bool operator()(const Key& key, const auto& prefix) const { return head(key, prefix) < prefix; }
    bool operator()(const auto& prefix, const Key& key) const { return prefix < head(key, prefix); }

    template <class... Fields>
    static std::tuple<Fields...> head(const Key& key, const std::tuple<Fields...>&) {
      return [view = key.view()]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
        return std::tuple{std::get<kIndex>(view)...};
      }(std::index_sequence_for<Fields...>{});
    }
  };
  using Map = std::map<Key, StagedOffset, ByPrefix>;
  using Range = std::ranges::subrange<Map::const_iterator>;

 public:
  using Entry = Map::value_type;

  StagedOffsets() = default;
  StagedOffsets(StagedOffsets&&) = default;  // Not copyable: `by_producer_` points into `entries_`.
  StagedOffsets& operator=(StagedOffsets&&) = default;

  void apply(const StagedRecord& record);

  Range of(std::string_view group) const;
  Range of(std::string_view group, std::string_view topic) const;
  Range of(std::string_view group, std::string_view topic, std::int32_t partition) const;
  std::vector<const Entry*> by(ProducerId producer) const;

  // What they would take once committed.
  std::size_t stored_bytes() const { return stored_bytes_; }
  // Higher than that of any offset which is staged.
  std::int64_t next_rank() const { return highest_rank_ + 1; }

 private:
  Range starting(const auto& prefix) const;

  Map entries_;
  std::map<ProducerId, std::map<Key::View, const Entry*>> by_producer_;  // No inner map is empty.
  std::size_t stored_bytes_ = 0;
  std::int64_t highest_rank_ = StagedOffset::kOvertaken;
};

}  // namespace daftar::group
