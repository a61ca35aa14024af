#pragma once

#include <memory>

#include "classic_group.h"
#include "consumer_group.h"
#include "fence.h"
#include "losses.h"
#include "offset_table.h"
#include "records.h"
#include "share_group.h"

namespace daftar::group {

// All that is kept under one group id. Offsets stand apart from the membership, since they outlast it, and
// even a change of its protocol.
struct Group {
  // `id` must outlive the group.
  explicit Group(std::string_view id) : fence(id), classic(id) {}

  std::string_view id() const { return classic.id(); }
  // Its members if the broker assigns their partitions, or null.
  ConsumerGroup* assigned() const { return share ? share.get() : consumer.get(); }
  // The same, for one kind of group.
  ConsumerGroup* as(Kind kind) const { return kind == Kind::kShare ? share.get() : consumer.get(); }
  Membership& membership() { return assigned() ? static_cast<Membership&>(*assigned()) : classic; }
  const Membership& membership() const {
    return assigned() ? static_cast<const Membership&>(*assigned()) : classic;
  }
  // Of both, since the turn that changes a group's protocol ends before its records are applied.
  Instant next_deadline() const {
    return std::min(
        {classic.next_deadline(), assigned() ? assigned()->next_deadline() : kNever, fence.next_deadline()});
  }
  // Called as members are heard from, so that a pause needs no news of the config's change.
  void withhold_if(bool paused, Turn& turn) {
    const bool wanted = paused || fence.awaits_members();
    consumer ? consumer->withhold(wanted) : classic.withhold(wanted, turn);
  }

  // Durable: only applying a record changes these.
  GroupSnapshot stored;
  OffsetTable offsets;
  Losses losses;

  Fence fence;

  ClassicGroup classic;                     // As good as new while the group has another protocol.
  std::unique_ptr<ConsumerGroup> consumer;  // Set while it has that of KIP-848.
  std::unique_ptr<ShareGroup> share;        // Set from first to last: a share group never changes its kind.
};

}  // namespace daftar::group
