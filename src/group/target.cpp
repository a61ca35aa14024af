#include "target.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace daftar::group {
namespace {

AssignmentProblem::Topic shape_of(const partition::Topic& topic) {
  return {topic.id, static_cast<std::int32_t>(topic.partitions.size())};
}

Shares assign(std::string_view assignor, const AssignmentProblem& problem) {
  if (assignor == kRange) return assign_ranges(problem);
  if (assignor == kSimple) return assign_simply(problem);
  return assignor == kAll ? assign_all(problem) : assign_uniformly(problem);
}

}  // namespace

void Target::start_from(const ConsumerRoster& roster) {
  for (const auto& [id, member] : roster.members()) {
    const auto assigned = std::views::keys(member.holding.assigned);
    shares_[id].assign(assigned.begin(), assigned.end());
  }
}

bool Target::compute(const ConsumerRoster& roster, const partition::Topics& topics) {
  const AssignmentProblem problem = pose(roster, topics);
  Shares shares = assign(roster.assignor(), problem);

  bool changed = false;
  decltype(shares_) fresh;
  std::size_t place = 0;
  for (const auto& [id, member] : roster.members()) {
    changed = changed || !std::ranges::equal(shares[place], problem.members[place].had);
    fresh.emplace_hint(fresh.end(), id, std::move(shares[place++]));
  }
  shares_ = std::move(fresh);
  return changed;
}

// Notes the topics too. Each is looked up once, so that all members see it alike even while it changes.
AssignmentProblem Target::pose(const ConsumerRoster& roster, const partition::Topics& topics) {
  const SubscriptionIndex& index = roster.subscriptions();
  topics_.clear();
  for (const std::string& name : index.topics()) {
    if (const auto topic = topics.find(name)) topics_.emplace_hint(topics_.end(), name, shape_of(*topic));
  }

  AssignmentProblem problem;
  for (const auto& [name, topic] : topics_) problem.topics.push_back(topic);
  std::ranges::sort(problem.topics);
  std::unordered_map<std::string_view, std::size_t> topic_places;
  for (const auto& [name, topic] : topics_) {
    topic_places.emplace(name, std::ranges::lower_bound(problem.topics, topic) - problem.topics.begin());
  }

  std::unordered_map<const Subscription*, std::size_t> places;
  for (const auto& [id, member] : roster.members()) {
    const Subscription& subscription = *member.profile.subscription;
    const auto [place, fresh] = places.try_emplace(&subscription, places.size());
    problem.members.push_back({member.profile.instance, place->second, of(id)});
    if (!fresh) continue;
    std::vector<std::size_t>& subscribed = problem.subscriptions.emplace_back();
    for (const std::string_view name : index.topics_of(subscription)) {
      if (const auto found = topic_places.find(name); found != topic_places.end())
        subscribed.push_back(found->second);
    }
    std::ranges::sort(subscribed);
    subscribed.erase(std::ranges::unique(subscribed).begin(), subscribed.end());
  }
  return problem;
}

std::span<const PartitionId> Target::of(std::string_view member) const {
  const auto found = shares_.find(member);
  return found == shares_.end() ? std::span<const PartitionId>{} : found->second;
}

bool Target::knows(std::string_view name, const partition::Topic* topic) const {
  const auto found = topics_.find(name);
  return found == topics_.end() ? !topic : topic && found->second == shape_of(*topic);
}

void Target::hand_over(std::string_view from, std::string_view to) {
  const auto found = shares_.find(from);
  PartitionIds share = found == shares_.end() ? PartitionIds{} : std::move(shares_.extract(found).mapped());
  shares_.insert_or_assign(std::string{to}, std::move(share));
}

void Target::narrow(const Consumer& member, const SubscriptionIndex& subscriptions,
                    const partition::Topics& topics) {
  const auto found = shares_.find(member.id);
  if (found == shares_.end()) return;
  std::erase_if(found->second, [&](const PartitionId& partition) {
    const partition::TopicPtr topic = topics.find(partition.topic);
    return !topic || !subscriptions.covers(*member.profile.subscription, topic->name);
  });
}

}  // namespace daftar::group
