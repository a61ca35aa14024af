#include "cursor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daftar/base/log.h"

namespace daftar::storage {
namespace {

using record::BatchHeader;

// A longer batch is checked before memory is taken for it, since its length may be what is damaged.
constexpr std::size_t kLongestTakenOnTrust = 16 * kMiB;

}  // namespace

std::optional<Slice> Cursor::take(const ReadRequest& request, const OnDamage& on_damage) {
  const auto below_limit = [&](const BatchHeader& header) { return header.base_offset < request.limit; };
  for (;;) {
    Slice batches;
    Step step = skip_to(request.from);
    if (step == Step::kArrived && !done()) {
      step = pass(request.max_bytes, request.at_least_one, below_limit, batches);
      if (step == Step::kArrived) at_.offset = std::max(at_.offset, request.limit);
    }
    if (step == Step::kArrived || step == Step::kFull) return batches;
    if (step == Step::kInterrupted || !meet_fault(request.from, on_damage)) return std::nullopt;
  }
}

// What is skipped is checked too, since a damaged length could lead past batches that are wanted.
Cursor::Step Cursor::skip_to(Offset offset) {
  const auto earlier = [&](const BatchHeader& header) { return header.end_offset() <= offset; };
  while (at_.offset < offset && !done()) {
    Slice skipped;
    // With a sound index, one window is enough.
    const Step step = pass(kIndexInterval, true, earlier, skipped);
    if (step != Step::kFull) return step;
  }
  return Step::kArrived;
}

// Moves over sound batches for as long as it `wants` them. A fault counts only if it is in the first.
template <class Wants>
Cursor::Step Cursor::pass(std::size_t max_bytes, bool at_least_one, const Wants& wants, Slice& passed) {
  std::optional<Slice> slice = load(std::max(max_bytes, BatchHeader::kSize));
  if (!slice) return Step::kInterrupted;
  if (slice->bytes.size() < BatchHeader::kSize) return Step::kFault;
  const auto first = BatchHeader::read(slice->bytes.data());
  if (bounds_.fault_in(first, at_) != nullptr) return Step::kFault;
  if (first.size() > max_bytes && at_least_one && wants(first)) {
    if (first.size() > kLongestTakenOnTrust && at_.position < in_memory_from_) {
      std::optional<Survey> check = survey();
      if (!check) return Step::kInterrupted;
      if (check->fault_at(at_) != nullptr) return Step::kFault;
    }
    max_bytes = first.size();
    slice = load(max_bytes);
    if (!slice) return Step::kInterrupted;
  }
  const Step step = pass_loaded(max_bytes, wants, slice->bytes);
  passed = std::move(*slice);
  return step == Step::kFault && !passed.bytes.empty() ? Step::kFull : step;
}

// Leaves `bytes` at those that it passed.
template <class Wants>
Cursor::Step Cursor::pass_loaded(std::size_t max_bytes, const Wants& wants, ByteView& bytes) {
  const ByteView loaded = std::exchange(bytes, {});
  for (ByteView rest = loaded; rest.size() >= BatchHeader::kSize; rest = loaded.substr(bytes.size())) {
    const auto header = BatchHeader::read(rest.data());
    if (bounds_.fault_in(header, at_) != nullptr) return Step::kFault;
    if (!wants(header)) return Step::kArrived;
    if (header.size() > std::min(rest.size(), max_bytes - bytes.size())) break;
    if (at_.position < in_memory_from_ && (!record::crc_holds(rest.substr(0, header.size())) ||
                                           overlaps_next(header, at_, rest.substr(header.size())))) {
      return Step::kFault;
    }
    bytes = loaded.substr(0, bytes.size() + header.size());
    at_ = {at_.position + header.size(), header.end_offset()};
  }
  return Step::kFull;
}

std::optional<Slice> Cursor::load(std::size_t size) {
  size = std::min<std::uint64_t>(size, stop_ - at_.position);
  if (bounds_.gaps) size = std::min<std::uint64_t>(size + Bounds::kPeek, stop_ - at_.position);
  const Buffer buffer{size};
  const std::span<char> cold = copy_from_memory(at_.position, {buffer.data(), size});
  in_memory_from_ = at_.position + cold.size();
  unreadable_ = nullptr;
  if (!cold.empty()) {
    const auto file = wait_ == Wait::kNo ? segment_.file.if_open() : segment_.file.open();
    if (!file || (wait_ == Wait::kNo && !file->read_cached(at_.position, cold))) return std::nullopt;
    if (wait_ == Wait::kForDisk) copy_from_file(*file, at_.position, cold);
  }
  return Slice{buffer, {buffer.data(), size}};
}

// Returns the first part of `into`, which only the file has.
std::span<char> Cursor::copy_from_memory(std::uint64_t position, std::span<char> into) {
  const Log::Lock state = log_.lock();
  const std::size_t cold = std::clamp(segment_.tail.begin(), position, position + into.size()) - position;
  segment_.tail.copy(position + cold, into.subspan(cold));
  state->followed = state->followed || cold < into.size();
  return into.first(cold);
}

void Cursor::copy_from_file(File& file, std::uint64_t position, std::span<char> into) {
  if (auto error = read_or_zero(file, position, into)) unreadable_ = std::move(error);
}

std::optional<Survey> Cursor::survey() {
  const auto file = wait_ == Wait::kNo ? nullptr : segment_.file.open();
  if (!file) return std::nullopt;
  return Survey{[this, file](std::uint64_t position, std::span<char> into) {
                  copy_from_file(*file, position, copy_from_memory(position, into));
                },
                bounds_};
}

// False if interrupted. What the disk failed to read is not called damage, since the next read may work.
bool Cursor::meet_fault(Offset wanted, const OnDamage& on_damage) {
  std::optional<Survey> around = survey();
  if (!around) return false;
  const std::optional<Damage> damage = locate(*around);
  if (!damage) return true;
  if (damage->to.offset > wanted) {
    if (!on_damage && unreadable_) std::rethrow_exception(unreadable_);
    if (!on_damage) throw Damaged(describe(*damage), *damage);
    on_damage(*damage);
  }
  at_ = damage->to;
  return true;
}

// Nothing if a second look finds the batch sound.
std::optional<Damage> Cursor::locate(Survey& survey) {
  if (survey.fault_at(at_) == nullptr) return std::nullopt;
  if (const auto known = recall(at_.position)) return known;
  const std::vector<Damage> found = survey.from(at_);
  if (found.empty()) return std::nullopt;
  for (const Damage& damage : found) {
    if (unreadable_ || recall(damage.from.position)) continue;
    logging::error("{}; stop the broker and run `daftar log repair` to let consumers read across it",
                   describe(damage));
    const Log::Lock state = log_.lock();
    segment_.damage.push_back(damage);
  }
  return found.front();
}

std::optional<Damage> Cursor::recall(std::uint64_t position) const {
  const Log::Lock state = log_.lock();
  const auto found = std::ranges::find_if(segment_.damage, [&](const Damage& each) {
    return each.from.position <= position && position < each.to.position;
  });
  return found == segment_.damage.end() ? std::nullopt : std::optional{*found};
}

std::string Cursor::describe(const Damage& damage) const {
  const std::string last =
      damage.to.offset == kUnknownEnd ? "the end" : std::to_string(raw(damage.to.offset) - 1);
  return fmt::format("{} is damaged at byte {} (offsets {} to {}): {}",
                     log_.directory().path(segment_name(base_)), damage.from.position,
                     raw(damage.from.offset), last, damage.fault);
}

}  // namespace daftar::storage
