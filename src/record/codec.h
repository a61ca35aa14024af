#pragma once

#include "daftar/base/buffer.h"
#include "daftar/base/memory_budget.h"
#include "daftar/record/batch.h"

// Kafka's four codecs, written in forms that all of its clients read. Any thread may call these.
namespace daftar::record {

inline constexpr int kDefaultLevel = 0;
// A thread may keep this much for inflating, outside the budget.
inline constexpr std::size_t kOwnScratch = 4 * kMiB;

class ShortOfMemory : public std::exception {};

// The level is on the codec's scale in Kafka. With Codec::kNone this makes a copy.
Slice compress(Codec codec, int level, ByteView plain);

// Returns a view of `scratch`, which is replaced if it is too small, or with Codec::kNone `body` itself.
// Throws Malformed if the body is not valid or inflates past `limit`, which is under 2 GiB. With a
// lease, it throws ShortOfMemory if that cannot cover a large scratch.
ByteView decompress(Codec codec, ByteView body, std::size_t limit, Buffer& scratch,
                    MemoryLease* lease = nullptr);

}  // namespace daftar::record
