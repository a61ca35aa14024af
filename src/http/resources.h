#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "api.h"

// What is under /api/.
namespace daftar::http::resources {

using Json = nlohmann::json;

Json topics(Question& question);
Json one_topic(Question& question);
Json partitions(Question& question);
Json topic_settings(Question& question);
Json messages(Question& question);
Json one_message(Question& question);
Json groups(Question& question);
Json one_group(Question& question);
Json members(Question& question);
Json offsets(Question& question);
Json queues(Question& question);
Json one_queue(Question& question);
Json queue_partitions(Question& question);

// By its name as it is shown. Throws Failure if it may not be seen, whether it exists or not.
std::optional<GroupListing> find_group(Question& question, std::string_view name);

inline constexpr std::size_t kMostTopicsNamed = 4;  // In a group's or a queue's row.
// A cursor names an offset in each partition that is read, and must fit in a URL.
inline constexpr std::size_t kMostBrowsedPartitions = 200;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json seconds_or_null(const std::optional<Millis>& time) {
  return time ? Json(seconds_in(*time)) : Json();
}

// The page that `skip` and `limit` ask for, of `total` items that are described by their places.
template <class Describe>
Json page_of(const Question& question, std::size_t total, Describe describe) {
  constexpr std::int64_t kUsual = 50;
  constexpr std::int64_t kMost = 500;
  const auto first = std::min(total, static_cast<std::size_t>(question.number("skip").value_or(0)));
  const auto limit = static_cast<std::size_t>(question.number("limit", kMost).value_or(kUsual));
  Json items = Json::array();
  for (std::size_t place = first; place < std::min(total, first + limit); ++place)
    items.push_back(describe(place));
  return {{"total", total}, {"items", std::move(items)}};
}

}  // namespace daftar::http::resources
