#pragma once

#include <exception>
#include <optional>

#include "daftar/storage/reader.h"
#include "survey.h"

namespace daftar::storage {

// Walks one segment of a live log, checking what comes from its file. It is interrupted when it would have to
// wait and may not, or when the segment has just been retired.
class Cursor {
 public:
  // It goes no further than the position `stop`.
  Cursor(Log& log, Segment& segment, Offset base, const Bounds& bounds, std::uint64_t stop, Wait wait)
      : log_(log), segment_(segment), base_(base), bounds_(bounds), stop_(stop), wait_(wait) {}

  void move_to(Spot spot) { at_ = spot; }
  Spot at() const { return at_; }
  bool done() const { return at_.position >= stop_; }

  // Whole batches, from the first that ends after `request.from`. Nothing if interrupted. Damage ends them
  // early. If it comes first, it is passed over where it lies below that offset or `on_damage` is there to be
  // told, and otherwise thrown.
  std::optional<Slice> take(const ReadRequest& request, const OnDamage& on_damage = {});

 private:
  enum class Step { kArrived, kFull, kFault, kInterrupted };

  Step skip_to(Offset offset);
  template <class Wants>
  Step pass(std::size_t max_bytes, bool at_least_one, const Wants& wants, Slice& passed);
  template <class Wants>
  Step pass_loaded(std::size_t max_bytes, const Wants& wants, ByteView& bytes);
  std::optional<Slice> load(std::size_t size);
  std::span<char> copy_from_memory(std::uint64_t position, std::span<char> into);
  void copy_from_file(File& file, std::uint64_t position, std::span<char> into);
  std::optional<Survey> survey();

  bool meet_fault(Offset wanted, const OnDamage& on_damage);
  std::optional<Damage> locate(Survey& survey);
  std::optional<Damage> recall(std::uint64_t position) const;
  std::string describe(const Damage& damage) const;

  Log& log_;
  Segment& segment_;
  Offset base_;
  Bounds bounds_;
  std::uint64_t stop_;
  Wait wait_;
  Spot at_;
  std::uint64_t in_memory_from_ = 0;  // Of the latest load.
  std::exception_ptr unreadable_;     // Set if the disk failed a read since the latest load began.
};

}  // namespace daftar::storage
