#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daftar/base/result.h"
#include "daftar/partition/partition.h"

// Reading records for people: in either direction, across partitions, and with bounded work. It waits for the
// disk.
namespace daftar::http {

// The start of a key, a value or a header.
struct Excerpt {
  Bytes bytes;
  std::size_t size = 0;  // Of the whole.
};

struct Message {
  // An unstable record is a transaction's, and read_committed consumers must still wait for it.
  enum class Standing { kStable, kUnstable, kAborted };

  struct Header {
    Excerpt name;
    std::optional<Excerpt> value;
  };

  std::int32_t partition = 0;
  Offset offset{};
  Timestamp timestamp = kNoTimestamp;
  Standing standing{};
  std::optional<Excerpt> key;
  std::optional<Excerpt> value;
  std::vector<Header> headers;  // The first few.
  std::size_t header_count = 0;
};

// The offsets [from, to) of one partition.
struct Stretch {
  std::int32_t index = 0;
  const partition::Partition* partition = nullptr;
  Offset from{};
  Offset to{};
};

struct Search {
  bool newest_first = false;
  std::optional<Bytes> key;
  std::size_t limit = 0;
  std::size_t excerpt_bytes = 0;  // The most of a key, of a value, and of all headers.
};

struct Findings {
  std::vector<Message> messages;  // By time, as far as each partition's own order allows.
  std::vector<Stretch> left;      // Each stretch, less what has been dealt with.
};

// It stops early when it has read its fill, but always gets further, so searching what is left finds the
// rest.
Result<Findings> browse(std::vector<Stretch> stretches, const Search& search);

}  // namespace daftar::http
