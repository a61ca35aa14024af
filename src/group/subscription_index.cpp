#include "subscription_index.h"

#include <algorithm>
#include <utility>

#include "daftar/group/name_pattern.h"

namespace daftar::group {

SubscriptionPtr SubscriptionIndex::add(const SubscriptionPtr& subscription) {
  auto& [shared, members] = *members_.try_emplace(subscription).first;
  if (++members > 1) return shared;
  for (const std::string& name : shared->names) want(name);
  const std::string& pattern = shared->pattern;
  if (!pattern.empty() && ++patterns_[pattern].users == 1) new_patterns_.insert(pattern);
  return shared;
}

void SubscriptionIndex::remove(const SubscriptionPtr& subscription) {
  if (--members_.at(subscription) > 0) return;
  members_.erase(subscription);
  for (const std::string& name : subscription->names) unwant(name);

  const auto pattern = patterns_.find(subscription->pattern);
  if (pattern == patterns_.end() || --pattern->second.users > 0) return;
  for (const std::string& name : pattern->second.matches) unwant(name);
  new_patterns_.erase(pattern->first);
  patterns_.erase(pattern);
}

void SubscriptionIndex::match_new_patterns(const partition::Topics& topics) {
  if (new_patterns_.empty()) return;
  const std::vector<partition::TopicPtr> all = topics.all();
  for (const std::string& text : std::exchange(new_patterns_, {})) {
    const NamePattern compiled{text};
    Pattern& pattern = patterns_.at(text);
    for (const auto& topic : all) set_match(pattern, topic->name, compiled.matches(topic->name));
  }
}

void SubscriptionIndex::match_again(const Names& changed, const partition::Topics& topics) {
  if (changed.empty()) return;
  for (auto& [text, pattern] : patterns_) {
    const NamePattern compiled{text};
    for (const std::string& name : changed)
      set_match(pattern, name, compiled.matches(name) && topics.find(name));
  }
}

bool SubscriptionIndex::covers(const Subscription& subscription, const std::string& topic) const {
  return std::ranges::binary_search(subscription.names, topic) ||
         (!subscription.pattern.empty() && patterns_.at(subscription.pattern).matches.contains(topic));
}

std::vector<std::string_view> SubscriptionIndex::topics_of(const Subscription& subscription) const {
  std::vector<std::string_view> names{subscription.names.begin(), subscription.names.end()};
  if (subscription.pattern.empty()) return names;
  const Names& matches = patterns_.at(subscription.pattern).matches;
  names.insert(names.end(), matches.begin(), matches.end());
  return names;
}

void SubscriptionIndex::unwant(const std::string& topic) {
  if (--wanted_.at(topic) == 0) wanted_.erase(topic);
}

void SubscriptionIndex::set_match(Pattern& pattern, const std::string& topic, bool matches) {
  if (matches && pattern.matches.insert(topic).second) want(topic);
  if (!matches && pattern.matches.erase(topic) > 0) unwant(topic);
}

}  // namespace daftar::group
