#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/guarded.h"
#include "daftar/partition/topic.h"
#include "daftar/replay/runtime.h"

namespace daftar::group {
struct Progress;
}

namespace daftar::broker {

struct Services;

// How far a consumer group is behind in a partition that it reads.
struct PartitionLag {
  partition::TopicPtr topic;
  std::int32_t partition = 0;
  Offset committed{};                     // A commit of -2, or none, shows as `start`.
  Timestamp committed_at = kNoTimestamp;  // So it stays if there is no commit.
  Offset start{};
  Offset end{};  // The high watermark.
  // From the oldest unread record to the end. So it is 0 if only markers and aborted records are left.
  std::int64_t records = 0;
  // The age of that record, or 0 if there is none. Nothing if it has no timestamp or could not be looked up.
  std::optional<Millis> behind;
  // The least time until retention takes it. Nothing if there is none, it never will, or the group holds it.
  std::optional<Millis> until_retention;
  std::int64_t lost = 0;  // All that retention has ever taken unread. It outlasts restarts.

  bool has_commit() const { return committed_at != kNoTimestamp; }
};

struct GroupLag {
  std::string group;
  std::vector<PartitionLag> partitions;  // By topic name and index.

  // These sum up the partitions: the total, the most, the least and the total.
  std::int64_t records = 0;
  std::optional<Millis> behind{0};
  std::optional<Millis> until_retention;
  std::int64_t lost = 0;
};

GroupLag sum_up(std::string group, std::vector<PartitionLag> partitions);

// Measures the lag of consumer groups. The oldest unread record of each is read from its log, and remembered
// until the group moves past it.
//
// `of_all` and `of` WAIT FOR THE DISK: call them on a worker, never on an event loop. They hold no lock while
// they wait.
class Lag {
 public:
  static constexpr Millis kScrapePatience{40};

  // `services` must outlive it, and need not be complete yet.
  explicit Lag(const Services& services) : services_(services) {}

  // Every consumer group, by name. Once `patience` has gone on reading logs, the rest is read in the
  // background for the next call. Until then a group that has moved keeps the time that it was last seen at,
  // if that was lately.
  replay::Held<std::vector<GroupLag>> of_all(Millis patience = kScrapePatience);
  // Always up to date. A group that does not exist has no partitions.
  replay::Held<GroupLag> of(std::string_view group);
  // As `of_all`, but no log is read, now or later. So markers that no other call has seen count as records.
  std::vector<GroupLag> at_a_glance();

 private:
  class Survey;
  struct Sightings;
  using Memory = std::map<std::string, std::shared_ptr<const Sightings>, std::less<>>;

  GroupLag measure(const group::Progress& progress, Survey& survey);
  replay::Held<std::vector<GroupLag>> measure_all(Survey& survey);
  std::shared_ptr<const Sightings> recall(std::string_view group) const;  // Never null.
  void remember(const std::string& group, Sightings sightings);

  const Services& services_;
  Guarded<Memory> memory_;  // Only of groups that are behind.
  std::atomic<bool> catching_up_ = false;
};

}  // namespace daftar::broker
