#pragma once

#include <deque>
#include <string>
#include <vector>

#include "link.h"
#include "scratch_topic.h"

namespace daftar::load {

// Commits ever later offsets for each of its groups in turn. They have no members. Its work is requests.
class Committer : public Link {
 public:
  explicit Committer(ScratchTopic& topic) : Link(topic.target(), 1), topic_(topic) {}

  void add_group(std::int32_t number, std::int32_t partitions);
  // Throws unless each group holds the last offsets that were acknowledged, and then deletes them.
  void verify_and_delete();

 private:
  struct Group {
    Group(std::string id, const TopicId& topic, std::int32_t partitions);

    std::string name;
    Stencil request;
    std::vector<char*> slots;
    Offset last_sent{};
  };

  Stencil& next_request() override;
  std::uint64_t on_reply(ByteReader& reply) override;

  ScratchTopic& topic_;
  std::deque<Group> groups_;
  std::size_t turns_ = 0;
};

}  // namespace daftar::load
