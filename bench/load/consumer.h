#pragma once

#include <vector>

#include "link.h"
#include "scratch_topic.h"

namespace daftar::load {

// Long-polls a run of partitions with the Java consumer's byte limits, and checks that offsets follow on. Its
// work is bytes of batches.
class Consumer : public Link {
 public:
  enum class AtEnd { kWait, kStartOver };

  Consumer(const ScratchTopic& topic, std::int32_t first_partition, std::int32_t partitions, AtEnd at_end);

  // Whether each partition has been read up to its last acknowledged record at some time.
  bool has_read_all() const;

 private:
  struct Cursor {
    char* slot;
    Offset next{};
    Offset furthest{};
  };

  Stencil& next_request() override;
  std::uint64_t on_reply(ByteReader& reply) override;

  const ScratchTopic& topic_;
  std::int32_t first_partition_;
  AtEnd at_end_;
  Stencil request_;
  std::vector<Cursor> cursors_;
};

}  // namespace daftar::load
