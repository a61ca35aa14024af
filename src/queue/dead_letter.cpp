#include "dead_letter.h"

#include <charconv>

#include "daftar/record/builder.h"
#include "daftar/record/schedule.h"

namespace daftar::queue {
namespace {

constexpr std::string_view kPrefix = "__dlq.errors.";
constexpr std::string_view kTopic = "__dlq.errors.topic";
constexpr std::string_view kPartition = "__dlq.errors.partition";
constexpr std::string_view kOffset = "__dlq.errors.offset";
constexpr std::size_t kBatchBytes = 256 * kKiB;

std::vector<record::Header> own_headers(const record::Record& record) {
  std::vector<record::Header> headers = record::unscheduled(record.headers);
  std::erase_if(headers, [](const record::Header& header) { return header.key.starts_with(kPrefix); });
  return headers;
}

std::string cause_of(const Job& job, const Death& death) {
  if (job.state == State::kRejected) return "rejected by a worker";
  if (job.state == State::kOutOfAttempts)
    return fmt::format("out of attempts: the delivery count reached its limit at {}", job.attempts);
  if (job.state == State::kExpired) return "expired: its ttl ran out";
  const auto why = death.refusals.find(job.offset);
  return fmt::format("refused by the route's target{}",
                     why == death.refusals.end() ? "" : ": " + why->second);
}

Bytes headers_of(const Cargo::Item& item, const Death& death) {
  std::vector<record::Header> headers;
  if (death.copies_record) headers = own_headers(item.record);
  const std::string partition = std::to_string(death.lane.id.partition);
  const std::string offset = std::to_string(raw(item.job.offset));
  const std::string attempts = std::to_string(item.job.attempts);
  const std::string cause = cause_of(item.job, death);
  headers.insert(headers.end(), {{kTopic, death.lane.topic},
                                 {kPartition, partition},
                                 {kOffset, offset},
                                 {"__dlq.errors.group", death.owner},
                                 {"__dlq.errors.delivery.count", attempts},
                                 {"__dlq.errors.message", cause}});
  return record::write_headers(headers);
}

}  // namespace

std::vector<Parcel> write_letters(const Cargo& cargo, const Death& death, const partition::Topic& target) {
  const auto partition = static_cast<std::int32_t>(death.lane.id.partition % std::ssize(target.partitions));
  std::vector<Parcel> parcels;
  for (auto item = cargo.items.begin(); item != cargo.items.end();) {
    record::BatchBuilder builder;
    for (; item != cargo.items.end() && builder.size() < kBatchBytes; ++item) {
      const record::Record copied = death.copies_record ? item->record : record::Record{};
      builder.add(death.now, copied.key, copied.value, headers_of(*item, death));
    }
    parcels.push_back({partition, builder.finish()});
  }
  return parcels;
}

Origin origin_of(const record::Record& letter) {
  Origin origin;
  std::int64_t offset = 0;
  for (const auto& [key, value] : record::read_headers(letter.headers)) {
    if (key == kTopic) origin.topic = *value;
    if (key == kPartition) std::from_chars(value->begin(), value->end(), origin.partition);
    if (key == kOffset) std::from_chars(value->begin(), value->end(), offset);
  }
  origin.offset = Offset{offset};
  return origin;
}

Bytes original_headers(const record::Record& letter) { return record::write_headers(own_headers(letter)); }

}  // namespace daftar::queue
