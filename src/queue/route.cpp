#include "route.h"

#include <algorithm>

#include "daftar/partition/produce_rules.h"
#include "daftar/record/builder.h"
#include "daftar/record/partitioner.h"
#include "daftar/record/schedule.h"

namespace daftar::queue {
namespace {

// The words of a text that are still to come. An empty text has none.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text), done_(text.empty()) {}

  bool done() const { return done_; }
  std::string_view front() const { return rest_.substr(0, rest_.find('.')); }
  void pop() {
    const std::size_t dot = rest_.find('.');
    done_ = dot == std::string_view::npos;
    if (!done_) rest_.remove_prefix(dot + 1);
  }

 private:
  std::string_view rest_;
  bool done_;
};

// Makes one partition's batches, each as large as the target allows.
class Packer {
 public:
  Packer(const partition::Topic& target, std::int32_t partition, Timestamp now, Copies& copies)
      : rules_(partition::produce_rules(target.config, now)), partition_(partition), copies_(copies) {
    rules_.max_batch_bytes =
        std::min(rules_.max_batch_bytes, static_cast<std::size_t>(target.config.segment_bytes));
  }

  // What is refused is halved, until the records at fault stand alone.
  void pack(std::span<const Cargo::Item* const> items) {
    Result<> packed = try_pack(items, record::Codec::kNone);
    // It may have come compressed. Every client reads gzip.
    if (!packed && items.size() == 1 && packed.error().code == ErrorCode::kMessageTooLarge)
      packed = try_pack(items, record::Codec::kGzip);
    if (packed) return;
    if (items.size() == 1) {
      copies_.refusals.emplace(items.front()->job.offset, std::move(packed.error().message));
      return;
    }
    pack(items.first(items.size() / 2));
    pack(items.subspan(items.size() / 2));
  }

 private:
  Result<> try_pack(std::span<const Cargo::Item* const> items, record::Codec codec) {
    record::BatchBuilder builder{{.attributes = raw(codec)}};
    for (const auto* item : items) {
      const record::Record& record = item->record;
      // Under its first date, a long-delayed record could be past the target's retention on arrival.
      const Timestamp time = item->job.due != 0 ? item->job.born : record.timestamp;
      const bool scheduled = record.headers.find("daftar-") != ByteView::npos;
      builder.add(time, record.key, record.value,
                  scheduled ? record::write_headers(record::unscheduled(record.headers)) : record.headers);
    }
    Bytes batch = builder.finish();
    std::vector<record::RecordFault> faults;
    const Result<record::CheckedBatch> checked = record::check_produced(batch, rules_, faults);
    if (!checked) return refusal_of(checked);
    if (checked->rewritten.data() != nullptr)
      batch.replace(record::BatchHeader::kSize, Bytes::npos, checked->batch.body);
    checked->batch.header.write(batch.data());
    copies_.parcels.push_back({partition_, std::move(batch)});
    return {};
  }

  record::ProduceRules rules_;
  std::int32_t partition_;
  Copies& copies_;
};

}  // namespace

// Only the latest `#` ever needs to take more words, so a match costs at most the two lengths' product.
bool matches(std::string_view pattern, std::string_view text) {
  Words wanted{pattern};
  Words given{text};
  std::optional<std::pair<Words, Words>> after_hash;
  while (!given.done()) {
    if (!wanted.done() && wanted.front() == "#") {
      wanted.pop();
      if (wanted.done()) return true;
      after_hash.emplace(wanted, given);
    } else if (!wanted.done() && (wanted.front() == "*" || wanted.front() == given.front())) {
      wanted.pop();
      given.pop();
    } else if (after_hash) {
      after_hash->second.pop();
      std::tie(wanted, given) = *after_hash;
    } else {
      return false;
    }
  }
  while (!wanted.done() && wanted.front() == "#") wanted.pop();
  return wanted.done();
}

bool matches(const config::Route& route, const record::Record& record) {
  if (route.key && !matches(*route.key, record.key.value_or(""))) return false;
  if (route.headers.empty()) return true;
  const std::vector<record::Header> headers = record::read_headers(record.headers);
  return std::ranges::all_of(route.headers, [&](const auto& wanted) {
    return std::ranges::any_of(headers, [&](const record::Header& header) {
      return header.key == wanted.first && matches(wanted.second, header.value.value_or(""));
    });
  });
}

Copies copy_for(const partition::Topic& target, const Cargo& cargo, std::int32_t source_partition,
                Timestamp now) {
  const auto count = static_cast<std::int32_t>(target.partitions.size());
  std::map<std::int32_t, std::vector<const Cargo::Item*>> by_partition;
  for (const Cargo::Item& item : cargo.items) {
    by_partition[item.record.key ? record::partition_of(*item.record.key, count) : source_partition % count]
        .push_back(&item);
  }
  Copies copies;
  for (const auto& [partition, items] : by_partition) Packer{target, partition, now, copies}.pack(items);
  return copies;
}

}  // namespace daftar::queue
