#pragma once

#include <string>
#include <vector>

#include "link.h"
#include "scratch_topic.h"

namespace daftar::load {

// A group of its own, without members, that commits ever later offsets. Its work is requests.
class Committer : public Link {
 public:
  Committer(ScratchTopic& topic, std::int32_t partitions, std::int32_t number);

  // Throws unless the group holds the last offsets that were acknowledged, and then deletes it.
  void verify_and_delete();

 private:
  Stencil& next_request() override;
  std::uint64_t on_reply(ByteReader& reply) override;

  ScratchTopic& topic_;
  std::string group_;
  Stencil request_;
  std::vector<char*> slots_;
  Offset last_sent_{};
};

}  // namespace daftar::load
