#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daftar/partition/topics.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "turn.h"

namespace daftar::group {

// Who a request says that it is from. A client outside the group has a negative generation.
struct Claim {
  std::string_view member;
  const std::optional<std::string>& instance;
  std::int32_t generation = -1;  // Or the member's epoch.
};

// Offsets that a client wants to commit.
struct Offer {
  Claim claim;
  bool transactional = false;
  std::int16_t version = 0;
  std::span<const OffsetRecord> offsets;
  const partition::Topics& topics;

  // Old producers cannot say which consumer they commit for, and are believed.
  bool unattributed() const {
    return transactional && claim.generation < 0 && claim.member.empty() && !claim.instance;
  }
};

// What offsets, expiry and administration ask of a group's members, whichever protocol they speak.
class Membership {
 public:
  virtual ~Membership() = default;

  virtual bool empty() const = 0;
  // Whether an empty group has promised someone a place.
  virtual bool expects_members() const = 0;
  // Whether its members are consumers, rather than users of some other embedded protocol.
  virtual bool consumes() const = 0;
  // True as well when consumers' subscriptions are not known.
  virtual bool subscribes(std::string_view topic) const = 0;
  // Only those that are known. They need not exist.
  virtual std::vector<std::string_view> subscriptions() const = 0;
  // When the retention of an offset that was committed at that time starts to run. Nothing while it does not.
  virtual std::optional<Timestamp> retention_start(Timestamp committed_at) const = 0;
  virtual protocol::ListGroupsResponse::Group listing() const = 0;

  virtual ErrorCode admit_commit(const Offer& offer, Turn& turn) = 0;
  virtual ErrorCode admit_fetch(const std::optional<std::string>& member, std::int32_t epoch) const = 0;
  // Removes the members named, and fills in each one's error.
  virtual void leave(std::span<protocol::LeaveGroupResponse::Member> leavers, Turn& turn) = 0;
  // A topic was created or given more partitions, or it was deleted and now has none.
  virtual void topic_changed(std::string_view topic, std::int32_t partitions, Turn& turn) = 0;

  virtual Instant next_deadline() const = 0;
  virtual void tick(Turn& turn) = 0;
};

}  // namespace daftar::group
