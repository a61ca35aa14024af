#include "daftar/storage/space.h"

#include <algorithm>
#include <utility>

#include "daftar/base/log.h"
#include "daftar/storage/file_cache.h"

namespace daftar::storage {
namespace {

constexpr const char* kReserveFile = "reserve";
constexpr std::uint64_t kSmallestJournal = kMiB;
constexpr std::uint64_t kSmallestHeadroom = kMiB;

constexpr std::uint64_t less(std::uint64_t amount, std::uint64_t taken) {
  return amount - std::min(amount, taken);
}

constexpr std::uint64_t reserve_for(std::uint64_t capacity) {
  return std::clamp<std::uint64_t>(capacity / 32, 256 * kKiB, 16 * kMiB);
}

constexpr std::uint64_t headroom_for(std::uint64_t journal) {
  return std::max(kSmallestHeadroom, journal / 8);
}

}  // namespace

std::uint64_t Space::journal_under_ceiling() const {
  const std::uint64_t ceiling = ceiling_;
  return ceiling == 0 ? journal_max_ : std::min(journal_max_, std::max(kSmallestJournal, ceiling / 8));
}

bool Space::below_ceiling(std::uint64_t bytes) const {
  const std::uint64_t ceiling = ceiling_;
  if (ceiling == 0) return true;
  const std::uint64_t journal = std::max<std::uint64_t>(journal_under_ceiling(), journal_size_);
  const std::uint64_t freed = freed_;  // Read first, so that it is never ahead of `promised_`.
  return promised_ - freed + bytes <= less(ceiling, journal + headroom_for(journal) + reserve_for(ceiling));
}

void Space::recount(const std::function<std::uint64_t()>& count) {
  const std::scoped_lock lock{count_mutex_};
  // Read first: an append during the count is then counted twice, not missed.
  const std::uint64_t promised = promised_;
  freed_ = promised - count();
}

void Space::measure() {
  const std::scoped_lock lock{mutex_};
  measure_locked();
}

void Space::measure_locked() {
  // Read first: a write that lands during the measurement is then counted twice, not missed.
  const std::uint64_t settled = settled_;
  const std::uint64_t journal_size = journal_size_;
  const std::uint64_t ceiling = ceiling_;
  const VolumeSpace volume = file_system_.space();
  *volume_.lock() = volume;

  reserve_wanted_ = reserve_for(ceiling == 0 ? volume.capacity : std::min(volume.capacity, ceiling));
  const std::uint64_t journal =
      std::min(journal_under_ceiling(), std::max(kSmallestJournal, (volume.available + journal_size) / 4));
  const std::uint64_t set_aside =
      less(journal, journal_size) + headroom_for(journal) + (reserve_held_ ? 0 : reserve_wanted_);
  journal_limit_ = journal;
  limit_ = settled + less(volume.available, set_aside);
}

void Space::restore_reserve() {
  const std::scoped_lock lock{mutex_};
  if (reserve_held_ && reserve_size_ <= reserve_wanted_) return;
  measure_locked();
  unless_short([&] {
    const auto reserve = file_system_.open(kReserveFile, FileSystem::IfMissing::kCreate);
    const bool affordable = has_room(1);
    if (reserve->size() > reserve_wanted_) reserve->truncate(reserve_wanted_);
    if (affordable) reserve->allocate(reserve_wanted_);
    reserve_size_ = reserve_wanted_;
    reserve_held_ = affordable || reserve->size() >= reserve_wanted_;
    reserve_given_up_ = false;
  });
  measure_locked();
}

bool Space::give_up_reserve() {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(reserve_given_up_, true)) return false;
  if (std::exchange(reserve_held_, false)) logging::warn("the data volume is full; using the reserve");
  file_system_.remove(kReserveFile);
  measure_locked();
  return true;
}

}  // namespace daftar::storage
