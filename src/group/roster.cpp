#include "roster.h"

#include <algorithm>
#include <set>

#include "daftar/base/result.h"

namespace daftar::group {

using Protocol = protocol::JoinGroupRequest::Protocol;

Terms Terms::of(const protocol::JoinGroupRequest& request) {
  // Version 0 has no rebalance timeout.
  const bool has_rebalance_timeout = request.rebalance_timeout_ms >= 0;
  Terms terms{.session_timeout = Millis{request.session_timeout_ms},
              .rebalance_timeout =
                  Millis{has_rebalance_timeout ? request.rebalance_timeout_ms : request.session_timeout_ms}};
  std::set<std::string_view> seen;
  for (const Protocol& offered : request.protocols) {
    if (seen.insert(offered.name).second) terms.protocols.push_back(offered);
  }
  return terms;
}

ByteView Terms::metadata(std::string_view protocol) const {
  const auto found = std::ranges::find(protocols, protocol, &Protocol::name);
  return found == protocols.end() ? ByteView{} : ByteView{found->metadata};
}

bool Terms::same_protocols(const Terms& other) const {
  return std::ranges::equal(protocols, other.protocols, [](const Protocol& ours, const Protocol& theirs) {
    return ours.name == theirs.name && ours.metadata == theirs.metadata;
  });
}

std::size_t Terms::bytes() const {
  std::size_t total = 0;
  for (const Protocol& offered : protocols) total += offered.name.size() + offered.metadata.size();
  return total;
}

std::size_t Member::bytes() const {
  return id.size() + (instance ? instance->size() : 0) + client_id.size() + client_host.size() +
         terms.bytes();
}

Member* Roster::find(std::string_view id) {
  const auto found = members_.find(id);
  return found == members_.end() ? nullptr : &found->second;
}

Member* Roster::find_static(const std::optional<std::string>& instance) {
  const auto found = instance ? id_by_instance_.find(*instance) : id_by_instance_.end();
  return found == id_by_instance_.end() ? nullptr : find(found->second);
}

ErrorCode Roster::check(std::string_view id, const std::optional<std::string>& instance) const {
  if (!instance) return members_.contains(id) ? ErrorCode::kNone : ErrorCode::kUnknownMemberId;
  const auto holder = id_by_instance_.find(*instance);
  if (holder == id_by_instance_.end()) return ErrorCode::kUnknownMemberId;
  return holder->second == id ? ErrorCode::kNone : ErrorCode::kFencedInstanceId;
}

Member& Roster::add(Member member) {
  index(member);
  std::string id = member.id;
  const auto [added, is_new] = members_.emplace(std::move(id), std::move(member));
  invariant(is_new, "a member id is handed out once");
  return added->second;
}

Member Roster::remove(const Member& member) {
  unindex(member);
  return std::move(members_.extract(member.id).mapped());
}

void Roster::update(Member& member, Terms terms) {
  unindex(member);
  member.terms = std::move(terms);
  index(member);
}

bool Roster::agrees_with(const Terms& terms) const {
  return std::ranges::any_of(terms.protocols, [&](const Protocol& offered) { return common(offered.name); });
}

std::string Roster::vote(const Member& leader) const {
  const auto is_common = [&](const Protocol& offered) { return common(offered.name); };
  std::map<std::string_view, std::size_t> votes;
  for (const Member& member : members()) {
    const auto favourite = std::ranges::find_if(member.terms.protocols, is_common);
    invariant(favourite != member.terms.protocols.end(), "members have a protocol in common");
    ++votes[favourite->name];
  }
  const auto votes_for = [&](const Protocol& offered) { return votes[offered.name]; };
  return std::ranges::max_element(leader.terms.protocols, {}, votes_for)->name;
}

Millis Roster::longest_rebalance_timeout() const {
  Millis longest{};
  for (const Member& member : members()) longest = std::max(longest, member.terms.rebalance_timeout);
  return longest;
}

bool Roster::common(std::string_view protocol) const {
  const auto found = supporters_.find(protocol);
  return (found == supporters_.end() ? 0 : found->second) == members_.size();
}

void Roster::index(const Member& member) {
  if (member.instance) id_by_instance_[*member.instance] = member.id;
  for (const Protocol& offered : member.terms.protocols) ++supporters_[offered.name];
  bytes_ += member.bytes();
}

void Roster::unindex(const Member& member) {
  if (member.instance) id_by_instance_.erase(*member.instance);
  for (const Protocol& offered : member.terms.protocols) {
    const auto count = supporters_.find(offered.name);
    if (--count->second == 0) supporters_.erase(count);
  }
  bytes_ -= member.bytes();
}

}  // namespace daftar::group
