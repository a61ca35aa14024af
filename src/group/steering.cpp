#include <algorithm>

#include "daftar/group/consumer_protocol.h"
#include "daftar/group/coordinator.h"
#include "offsets.h"
#include "shard.h"

// What an operator does to a running consumer group: pausing it, and moving its offsets.
namespace daftar::group {
namespace {

// An assignment of no topics and no user data. Java's consumer cannot read one of no bytes.
constexpr ByteView kNoPartitions{"\0\0\0\0\0\0\xff\xff\xff\xff", 10};
// Kafka Streams has its tasks in the user data, and dies of an assignment that lacks them.
constexpr std::string_view kStreamsProtocol = "stream";

Result<> check_seekable(const Group* group) {
  if (group == nullptr) return {};
  if (group->share)
    return refuse(ErrorCode::kGroupIdNotFound, "it is a share group, which commits no offsets");
  if (group->membership().empty() || group->membership().consumes()) return {};
  return refuse(ErrorCode::kInconsistentGroupProtocol, "the group's members are not consumers");
}

Result<> check_taken(const protocol::OffsetCommitResponse& response) {
  for (const auto& topic : response.topics) {
    for (const auto& [index, error] : topic.partitions) {
      if (error != ErrorCode::kNone)
        return refuse(error, "the group cannot commit for {}-{}", topic.name, index);
    }
  }
  return {};
}

Result<> seek_in(GroupTable& table, const protocol::OffsetCommitRequest& request, const Commit& commit,
                 Turn& turn) {
  if (Result<> seekable = check_seekable(table.find(request.group_id)); !seekable) return seekable;
  const std::size_t before = turn.records.size();
  Result<> taken = check_taken(commit_offsets(table, request, commit, turn));
  if (turn.records.size() == before) return taken;
  table.with_group(request.group_id, [&](Group& group) {
    const Eviction eviction =
        group.consumer ? group.consumer->evict_all(turn) : group.classic.evict_all(turn);
    group.fence.raise(eviction, turn);
    turn.notes.push_back(
        fmt::format("Group {} is moved by a seek, which fences {} member(s)", group.id(), eviction.members));
  });
  return taken;
}

}  // namespace

void ClassicGroup::withhold(bool wanted, Turn& turn) {
  withholds_ = wanted && consumes() && protocol_ != kStreamsProtocol;
  if (state_ != State::kStable || withheld_ == withholds_) return;
  rebalance(withholds_ ? "it is paused" : "its partitions are no longer withheld", turn);
}

void ClassicGroup::blank_if_withholding() {
  withheld_ = withholds_;
  if (!withheld_) return;
  for (Member& member : roster_.members()) member.assignment = kNoPartitions;
}

// If its leader really assigned nothing, this costs the group one rebalance after a restart.
bool ClassicGroup::looks_withheld() const {
  return std::ranges::all_of(roster_.members(),
                             [](const Member& m) { return m.assignment == kNoPartitions; });
}

Eviction ClassicGroup::evict_all(Turn& turn) {
  Eviction eviction{.generation = generation_};
  if (empty()) return eviction;
  while (!roster_.empty()) {
    const Member gone = remove(*roster_.members().begin(), ErrorCode::kUnknownMemberId, turn);
    eviction.add(gone.terms.session_timeout, gone.terms.rebalance_timeout);
  }
  gathering_.reset();
  grown_.clear();
  start_generation(turn);
  return eviction;
}

Eviction ConsumerGroup::evict_all(Turn& turn) {
  Eviction eviction{.generation = epoch_};
  for (const auto& [id, member] : roster_.members()) {
    if (member.holding.epoch != kSteppingOut)
      eviction.add(member.profile.session_timeout, member.profile.rebalance_timeout);
    dismiss(member, "is fenced by a seek", turn);
  }
  close_ranks(roster_.members().size(), turn);
  return eviction;
}

replay::Held<Result<>> Coordinator::seek(const protocol::OffsetCommitRequest& request, bool validate_only) {
  const auto config = config_();
  const Commit commit{.config = *config, .topics = topics_, .overrules_members = true};
  return shard_for(request.group_id).ask([&](GroupTable& table, Turn& turn) {
    return validate_only ? check_seekable(table.find(request.group_id))
                         : seek_in(table, request, commit, turn);
  });
}

}  // namespace daftar::group
