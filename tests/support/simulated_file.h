#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "daftar/base/buffer.h"

// The parts of SimulatedDisk that concern one file's bytes. Tests use the disk, not these.
namespace daftar::testing {

// How likely a power cut is to spare something that was not synced.
class Odds {
 public:
  static constexpr unsigned kNever = 0;
  static constexpr unsigned kAlways = 100;

  Odds(std::mt19937_64& random, unsigned percent) : random_(&random), percent_(percent) {}

  bool certain() const { return percent_ == kNever || percent_ == kAlways; }
  bool spares() const { return below(kAlways) < percent_; }
  std::uint64_t below(std::uint64_t bound) const { return (*random_)() % bound; }

 private:
  std::mt19937_64* random_;
  unsigned percent_;
};

// A sparse file, with what it takes to undo each change since the last sync. So a sync only forgets, and a
// power cut costs as much as was unsynced.
class SimulatedFile {
 public:
  static constexpr std::size_t kSectorSize = 512;

  std::uint64_t size() const { return size_; }
  std::uint64_t blocks() const { return blocks_; }
  std::size_t read(std::uint64_t position, std::span<char> into) const;

  // How many of `length` bytes at `position` fit, given so many more blocks.
  std::uint64_t fitting(std::uint64_t position, std::uint64_t length, std::uint64_t free_blocks) const;
  // Whether a buffered write has touched a page of this range since the cache was last written back.
  bool is_buffered(std::uint64_t position, std::uint64_t length) const;

  // Writes the first `length` bytes of the parts.
  void write(std::uint64_t position, std::span<const ByteView> parts, std::uint64_t length, bool direct);
  void truncate(std::uint64_t size);
  void allocate(std::uint64_t size);

  // Cleans the page cache, and makes nothing safe.
  void write_back() { ++write_backs_; }
  void sync();
  void cut_power(Odds for_bytes, Odds for_sizes);

 private:
  using Memory = std::array<char, kBlockSize>;
  struct Recycle {
    void operator()(Memory* memory) const;
  };

  struct Page {
    std::unique_ptr<Memory, Recycle> memory;  // Null reads as zeros. Bytes past the file's end are zeros.
    bool has_block = false;
    std::uint64_t buffered_at = 0;  // `write_backs_` at its latest buffered write.
  };

  // Whole sectors of one page, as they were before a change.
  struct Before {
    std::uint64_t position = 0;
    std::size_t length = 0;
    std::size_t saved_at = Bytes::npos;  // In `saved_`, or npos for zeros.
  };

  struct Change {
    bool is_write = false;  // Only a write can tear.
    std::uint64_t size_before = 0;
    std::uint64_t size_after = 0;
    std::size_t first_before = 0;  // Its entries in `befores_` run from here to the next change's.
  };

  Page& own_page(std::uint64_t position);
  void store(std::uint64_t position, ByteView bytes);
  void begin_change(bool is_write, std::uint64_t size_after);
  void remember(std::uint64_t begin, std::uint64_t end);
  void restore_sector(const Before& before, std::size_t at);
  template <class Spares>
  void roll_back(std::span<const Before> befores, Spares spares, std::vector<bool>& settled);
  void end_at(std::uint64_t size);

  std::vector<Page> pages_;
  std::uint64_t size_ = 0;
  std::uint64_t blocks_ = 0;
  std::uint64_t write_backs_ = 1;

  std::vector<Change> changes_;
  std::vector<Before> befores_;
  Bytes saved_;
};

}  // namespace daftar::testing
