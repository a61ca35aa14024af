#pragma once

#include <optional>
#include <vector>

#include "fetch_set.h"

namespace daftar::broker {

struct FetchTerms {
  std::int16_t version = 0;
  partition::Isolation isolation{};
  std::size_t max_bytes = 0;
  bool incremental = false;  // The reply lists only partitions with something new to say.
  bool at_least_one = true;  // The first batch comes whatever its size.
};

// One look at a fetch set's candidates: what a reply would say if it were sent now.
class FetchReply {
 public:
  explicit FetchReply(const FetchTerms& terms) : terms_(terms) {}

  // Reads on from where it stopped. False if it stopped again, for a read that would wait for the disk.
  bool fill(FetchSet& set, storage::Wait wait);

  std::size_t bytes() const { return bytes_; }
  // An error, or records that did not fit: waiting longer cannot make this reply any better.
  bool urgent() const { return urgent_; }

  // Notes in the set what the client is told, and which partitions are still worth a look next time.
  protocol::FetchResponse finish(FetchSet& set) &&;

 private:
  std::optional<Result<partition::Fetched>> read(const FetchSet::Entry& entry, storage::Wait wait) const;
  protocol::FetchResponse::Partition answer(const FetchSet::Entry& entry,
                                            Result<partition::Fetched> result) const;

  FetchTerms terms_;
  std::vector<Result<partition::Fetched>> results_;  // One for each of the first candidates.
  std::size_t bytes_ = 0;
  bool urgent_ = false;
};

}  // namespace daftar::broker
