#include "cargo.h"

#include <limits>

#include "daftar/base/log.h"
#include "daftar/record/builder.h"
#include "dead_letter.h"

namespace daftar::queue {
namespace {

constexpr std::size_t kRunBytes = 64 * kKiB;
constexpr std::size_t kMostPageBytes = 2 * kMiB;

bool is_gone(const Refusal& refusal) {
  return refusal.code == ErrorCode::kOffsetOutOfRange || refusal.code == ErrorCode::kUnknownTopicOrPartition;
}

// Whether two records can be in one batch.
bool go_together(const Cargo::Item& first, const Cargo::Item& later) {
  return later.record.offset - first.record.offset <= std::numeric_limits<std::int32_t>::max() &&
         first.log_append_time == later.log_append_time &&
         (!first.log_append_time || first.record.timestamp == later.record.timestamp);
}

}  // namespace

// Scattered jobs would each keep a whole batch in memory, so past a limit their records are copied out.
void Cargo::keep(PagePtr page) {
  if (page_memory_ > kMostPageBytes) {
    for (; copied_ < items.size(); ++copied_) {
      record::Record& record = items[copied_].record;
      if (record.key) record.key = copies_.emplace_back(*record.key);
      if (record.value) record.value = copies_.emplace_back(*record.value);
      record.headers = copies_.emplace_back(record.headers);
    }
    pages_.clear();
    page_memory_ = 0;
  }
  page_memory_ += page->memory;
  pages_.push_back(std::move(page));
}

std::optional<Cargo> Cargo::load(const Errand& errand, Pages& pages, const partition::Topics& topics,
                                 storage::Wait wait) {
  Cargo cargo;
  cargo.items.reserve(errand.jobs.size());
  PartitionId open;  // Of the last page.
  for (const Job& job : errand.jobs) {
    const Address at = job.redriven ? errand.letters.at(job.offset) : Address{errand.lane->id, job.offset};
    if (cargo.pages_.empty() || open != at.partition || at.offset < cargo.pages_.back()->begin ||
        at.offset >= cargo.pages_.back()->end) {
      const partition::TopicPtr letters = job.redriven ? topics.find(at.partition.topic) : nullptr;
      if (job.redriven && !letters) {
        cargo.gone.push_back(job);
        continue;
      }
      // Jobs that were delayed or retried lie scattered, so reading on past one seldom pays.
      const Pages::Wanted wanted{.offset = at.offset, .bytes = job.due == 0 ? kRunBytes : kBlockSize};
      auto page =
          pages.at(letters ? *letters->find(at.partition.partition) : *errand.lane->partition, wanted, wait);
      if (!page) return std::nullopt;
      if (!*page) {
        (is_gone(page->error()) ? cargo.gone : cargo.unreadable).push_back(job);
        if (!is_gone(page->error())) cargo.failure = page->error();
        continue;
      }
      cargo.keep(std::move(**page));
      open = at.partition;
    }
    const std::span<const Page::Line> lines = cargo.pages_.back()->lines_from(at.offset);
    if (lines.empty() || lines.front().record.offset != at.offset) {
      if (cargo.pages_.back()->damaged) {
        logging::error("the job at offset {} of {} is given up, since its record is damaged on disk",
                       raw(job.offset), errand.lane->partition->log()->name());
      }
      cargo.gone.push_back(job);
      continue;
    }
    Item& item = cargo.items.emplace_back(Item{job, lines.front().record, lines.front().log_append_time});
    item.record.offset = job.offset;
    if (job.redriven) item.record.headers = cargo.copies_.emplace_back(original_headers(item.record));
  }
  return cargo;
}

Portion portion_of(const Lane& lane, const Cargo& cargo, std::int32_t batch_size) {
  Portion portion{lane.id};
  if (cargo.items.empty() && !cargo.unreadable.empty()) portion.outcome = tl::unexpected{cargo.failure};
  Bytes batches;
  for (auto item = cargo.items.begin(); item != cargo.items.end();) {
    const Cargo::Item& first = *item;
    record::BatchBuilder builder{
        {.base_offset = first.record.offset,
         .leader_epoch = lane.partition->leader_epoch(),
         .attributes = first.log_append_time ? record::BatchHeader::kLogAppendTime : std::uint16_t{0}}};
    for (; item != cargo.items.end() && go_together(first, *item); ++item) builder.add(item->record);
    batches = batches.empty() ? builder.finish() : std::move(batches) + builder.finish();
  }
  if (!batches.empty()) {
    const Buffer buffer{batches.size()};
    portion.records = {buffer, {buffer.data(), batches.copy(buffer.data(), batches.size())}};
  }
  for (const auto& [job, record, log_append_time] : cargo.items) {
    auto* last = portion.acquired.empty() ? nullptr : &portion.acquired.back();
    if (last != nullptr && last->last_offset + 1 == job.offset && last->delivery_count == job.attempts &&
        job.offset - last->first_offset != batch_size) {
      last->last_offset = job.offset;
    } else {
      portion.acquired.push_back({job.offset, job.offset, job.attempts});
    }
  }
  return portion;
}

}  // namespace daftar::queue
