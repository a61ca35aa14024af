#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/group/caller.h"
#include "daftar/protocol/membership.h"

namespace daftar::group {

// What a member says of itself each time it joins.
struct Terms {
  Millis session_timeout{};
  Millis rebalance_timeout{};
  std::vector<protocol::JoinGroupRequest::Protocol> protocols;  // Favourite first, and no name twice.

  static Terms of(const protocol::JoinGroupRequest& request);

  // Empty for a protocol that is not on offer.
  ByteView metadata(std::string_view protocol) const;
  bool same_protocols(const Terms& other) const;
  std::size_t bytes() const;
};

// A member of a classic group. Its ids and terms are indexed, and change only through its Roster.
struct Member {
  std::string id;
  std::optional<std::string> instance;  // Set for a static member.
  std::string client_id;
  std::string client_host;
  Terms terms;

  Bytes assignment;
  Answer<protocol::JoinGroupResponse> joining;  // Set while its Join waits.
  Answer<protocol::SyncGroupResponse> syncing;  // Set while its Sync waits.
  bool newcomer = false;                        // It has not been in a generation yet.
  bool owes_sync = false;                       // It has not asked for this generation's assignment yet.

  std::size_t bytes() const;  // Of its ids and terms.
};

// The members of a classic group, and what they have in common.
class Roster {
 public:
  bool empty() const { return members_.empty(); }
  std::size_t size() const { return members_.size(); }
  std::size_t bytes() const { return bytes_; }
  auto members() { return std::views::values(members_); }
  auto members() const { return std::views::values(members_); }

  // Null if there is none.
  Member* find(std::string_view id);
  Member* find_static(const std::optional<std::string>& instance);

  // Whether these are the ids of a member: no error, UNKNOWN_MEMBER_ID or FENCED_INSTANCE_ID.
  ErrorCode check(std::string_view id, const std::optional<std::string>& instance) const;

  // Neither of its ids may be taken.
  Member& add(Member member);
  Member remove(const Member& member);
  void update(Member& member, Terms terms);

  // Whether one of the protocols is supported by every member. Admitting only such terms keeps it true that
  // the members have a protocol in common.
  bool agrees_with(const Terms& terms) const;
  // The common protocol that most members prefer. `leader` settles a tie.
  std::string vote(const Member& leader) const;
  Millis longest_rebalance_timeout() const;

 private:
  bool common(std::string_view protocol) const;
  void index(const Member& member);
  void unindex(const Member& member);

  std::map<std::string, Member, std::less<>> members_;
  std::map<std::string, std::string, std::less<>> id_by_instance_;
  std::map<std::string, std::size_t, std::less<>> supporters_;  // By protocol; never zero.
  std::size_t bytes_ = 0;
};

}  // namespace daftar::group
