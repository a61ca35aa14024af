#pragma once

#include "consumer_group.h"

namespace daftar::group {

// The membership of a share group (KIP-932). It is that of a KIP-848 group in which no member owns its
// partitions, so each takes its whole share at once. What they have read is kept by the queues, not here: the
// group has no committed offsets.
class ShareGroup final : public ConsumerGroup {
 public:
  // `id` must outlive the group.
  explicit ShareGroup(std::string_view id) : ConsumerGroup(id, Kind::kShare) {}

  bool consumes() const override { return false; }
  ErrorCode admit_commit(const Offer&, Turn&) override { return ErrorCode::kGroupIdNotFound; }
  ErrorCode admit_fetch(const std::optional<std::string>&, std::int32_t) const override {
    return ErrorCode::kNone;
  }
  void leave(std::span<protocol::LeaveGroupResponse::Member> leavers, Turn&) override {
    for (auto& leaver : leavers) leaver.error = ErrorCode::kUnknownMemberId;
  }
};

}  // namespace daftar::group
