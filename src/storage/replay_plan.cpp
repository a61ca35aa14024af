#include "replay_plan.h"

#include <algorithm>
#include <utility>

namespace daftar::storage {

std::uint64_t PlannedLog::synced_size(const SegmentInfo& segment) const {
  const auto grown = growth.find(segment.base);
  return grown == growth.end() ? segment.size : grown->second.synced;
}

std::uint64_t PlannedLog::full_size(const SegmentInfo& segment) const {
  const auto grown = growth.find(segment.base);
  return grown == growth.end() ? segment.size : grown->second.size;
}

bool PlannedLog::needs_its_directory() const {
  return std::ranges::any_of(saved.segments, [&](const SegmentInfo& segment) {
    return segment.revision != 0 || synced_size(segment) > 0;
  });
}

ReplayPlan::ReplayPlan(std::vector<SavedLog> logs) {
  for (SavedLog& log : logs) {
    const LogId id = log.id;
    logs_.emplace(id, PlannedLog{std::move(log)});
  }
}

void ReplayPlan::apply(ByteView payload, JournalSpot place) {
  using Kind = Change::Kind;
  for (ByteReader in{payload}; !in.done();) {
    const JournalEntry entry = JournalEntry::read(in);
    if (entry.kind == Kind::kCreate) {
      logs_.emplace(entry.log, PlannedLog{{.id = entry.log, .name = std::string{entry.bytes}}});
      continue;
    }
    if (entry.kind == Kind::kDrop) {
      dropped_names_.emplace(entry.bytes);
      logs_.erase(entry.log);
      continue;
    }
    const auto found = logs_.find(entry.log);
    if (found == logs_.end()) continue;  // The checkpoint already knew that it was dropped.
    PlannedLog& log = found->second;
    if (entry.kind == Kind::kAppend) {
      const auto at = static_cast<std::uint64_t>(entry.bytes.data() - payload.data());
      append(log, entry, {place.file, place.position + at});
    } else if (entry.kind == Kind::kTrim) {
      log.saved.start = std::max(log.saved.start, entry.offset);
    } else {
      ByteReader details{entry.bytes};
      replace(log, SegmentInfo::read(details));
    }
  }
}

void ReplayPlan::append(PlannedLog& log, const JournalEntry& entry, JournalSpot place) {
  auto& segments = log.saved.segments;
  const Offset base = entry.offset;
  if (base >= log.saved.end && (segments.empty() || base > segments.back().base)) {
    segments.push_back({.base = base, .end = base});
  }
  if (segments.empty() || segments.back().base != base) return;

  const std::uint64_t known = log.full_size(segments.back());
  const std::uint64_t end = entry.position + entry.bytes.size();
  if (end <= known) return;
  Growth& growth = log.growth.try_emplace(base, Growth{.synced = known}).first->second;
  if (entry.position > known) growth.synced = entry.position;
  const std::uint64_t skipped = known - std::min(known, entry.position);
  growth.pieces.push_back(
      {{place.file, place.position + skipped}, entry.position + skipped, entry.bytes.size() - skipped});
  growth.size = end;
}

void ReplayPlan::replace(PlannedLog& planned, const SegmentInfo& cleaned) {
  SavedLog& log = planned.saved;
  if (cleaned.revision <= log.revision) return;
  log.revision = cleaned.revision;
  auto& segments = log.segments;
  const auto first = std::ranges::lower_bound(segments, cleaned.base, {}, &SegmentInfo::base);
  const auto last = std::ranges::lower_bound(segments, cleaned.end, {}, &SegmentInfo::base);
  segments.insert(segments.erase(first, last), cleaned);
  planned.growth.erase(planned.growth.lower_bound(cleaned.base), planned.growth.lower_bound(cleaned.end));
}

void ReplayPlan::doubt_ends() {
  for (auto& [id, log] : logs_) log.end_at_least = std::exchange(log.saved.end, {});
}

void ReplayPlan::introduce(const LogId& id, const std::string& name) {
  if (logs_.contains(id)) return;
  const auto namesake =
      std::ranges::find(logs_, name, [](const auto& each) { return each.second.saved.name; });
  if (namesake != logs_.end()) {
    const TopicId deleted = namesake->first.topic;
    std::erase_if(logs_, [&](const auto& each) { return each.first.topic == deleted; });
  }
  logs_.emplace(id, PlannedLog{{.id = id, .name = name}});
}

void ReplayPlan::finish() {
  for (auto& [id, log] : logs_) {
    std::erase_if(log.saved.segments, [&planned = log](const SegmentInfo& segment) {
      return segment.end <= planned.saved.start && !planned.growth.contains(segment.base);
    });
  }
}

}  // namespace daftar::storage
