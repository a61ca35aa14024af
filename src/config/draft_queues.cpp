#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"
#include "draft.h"

// The draft's groups and routes.
namespace daftar::config {
namespace {

constexpr std::size_t kLongestGroupName = 32767;
constexpr std::size_t kMostRoutes = 1000;
constexpr std::size_t kLongestPattern = 255;

Result<> check_end(std::string_view topic) {
  if (!is_reserved_topic(collision_key(topic))) return check_topic_name(topic);
  return refuse(ErrorCode::kInvalidConfig, "the topic {} belongs to the broker and cannot be routed", topic);
}

Result<> check_pattern(std::string_view pattern) {
  if (pattern.size() <= kLongestPattern) return {};
  return refuse(ErrorCode::kInvalidConfig, "the pattern {} is over the limit of {} bytes", quote(pattern),
                kLongestPattern);
}

// Which topics' records can reach which.
class Flows {
 public:
  // Refuses a flow that would close a cycle.
  Result<> add(const std::string& from, const std::string& to) {
    std::vector<std::string_view> path{from};
    std::set<std::string_view> seen;
    if (leads(to, from, path, seen)) return refuse(ErrorCode::kInvalidConfig, "{}", fmt::join(path, " -> "));
    flows_.emplace(from, to);
    return {};
  }

 private:
  bool leads(std::string_view from, std::string_view goal, std::vector<std::string_view>& path,
             std::set<std::string_view>& seen) const {
    path.push_back(from);
    if (from == goal) return true;
    if (seen.insert(from).second) {
      for (auto [next, end] = flows_.equal_range(from); next != end; ++next) {
        if (leads(next->second, goal, path, seen)) return true;
      }
    }
    path.pop_back();
    return false;
  }

  std::multimap<std::string, std::string, std::less<>> flows_;
};

}  // namespace

void Draft::declare(const Place& place, DeclaredGroup group) {
  if (group.name.empty() || group.name.size() > kLongestGroupName) {
    return error(place, fmt::format("a group's name has 1 to {} bytes", kLongestGroupName));
  }
  group.config.emplace("daftar.queue", "true");
  groups_.push_back({std::move(group), place});
}

void Draft::declare(const Place& place, Route route) {
  if (route.from.empty() || route.to.empty()) return error(place, "a route needs `from` and `to`");
  if (routes_.size() == kMostRoutes)
    return error(place, fmt::format("there may be at most {} routes", kMostRoutes));
  if (route.name.empty()) route.name = fmt::format("{}-{}", route.from, route.to);
  Result<> sound = check_end(route.from).and_then([&] { return check_end(route.to); });
  if (sound && route.key) sound = check_pattern(*route.key);
  for (const auto& [name, pattern] : route.headers)
    sound = sound.and_then([&] { return check_pattern(pattern); });
  if (accept(place, sound)) routes_.push_back({std::move(route), place});
}

void Draft::finish_groups() {
  for (auto& [group, place] : groups_) {
    if (accept(place, check_group_overrides(loaded_.config.broker, group.config)))
      loaded_.config.groups.push_back(std::move(group));
  }
}

void Draft::finish_routes() {
  std::set<std::string> names;
  Flows flows;
  for (auto& [route, place] : routes_) {
    if (!names.insert(route.name).second) {
      error(place,
            fmt::format("another route is already named {}; give each its own `name`", quote(route.name)));
    }
    const std::string dead_letters =
        default_dead_letter_topic(loaded_.config.broker.dead_letter_prefix, route.name);
    const Result<> acyclic =
        flows.add(route.from, route.to).and_then([&] { return flows.add(route.from, dead_letters); });
    if (!acyclic)
      error(place,
            fmt::format("the route {} closes a cycle: {}", quote(route.name), acyclic.error().message));
    loaded_.config.routes.push_back(std::move(route));
  }
}

}  // namespace daftar::config
