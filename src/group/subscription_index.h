#pragma once

#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "consumer_records.h"
#include "daftar/partition/topics.h"

namespace daftar::group {

// The subscriptions of a group whose broker assigns. Members that subscribe alike share one, so that the work
// of assigning does not grow with members times topics.
//
// A pattern is compiled only while names are being matched against it. What is kept is the names.
class SubscriptionIndex {
 public:
  using Names = std::set<std::string, std::less<>>;

  // Returns the shared copy.
  SubscriptionPtr add(const SubscriptionPtr& subscription);
  void remove(const SubscriptionPtr& subscription);

  // Finds the topics for patterns that were added since the last call.
  void match_new_patterns(const partition::Topics& topics);
  // Brings every pattern up to date with topics that may have come or gone.
  void match_again(const Names& changed, const partition::Topics& topics);

  bool has_patterns() const { return !patterns_.empty(); }
  auto topics() const { return std::views::keys(wanted_); }
  bool covers(std::string_view topic) const { return wanted_.contains(topic); }
  bool covers(const Subscription& subscription, const std::string& topic) const;
  // They need not exist, and one may come twice.
  std::vector<std::string_view> topics_of(const Subscription& subscription) const;

 private:
  struct ByValue {
    bool operator()(const SubscriptionPtr& a, const SubscriptionPtr& b) const { return a != b && *a < *b; }
  };
  struct Pattern {
    std::size_t users = 0;
    Names matches;
  };

  void want(const std::string& topic) { ++wanted_[topic]; }
  void unwant(const std::string& topic);
  void set_match(Pattern& pattern, const std::string& topic, bool matches);

  // No count is ever zero.
  std::map<SubscriptionPtr, std::size_t, ByValue> members_;
  std::map<std::string, Pattern> patterns_;
  std::map<std::string, std::size_t, std::less<>> wanted_;  // How many subscriptions and patterns have it.
  Names new_patterns_;
};

}  // namespace daftar::group
