#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>

#include "browse.h"
#include "daftar/config/text.h"
#include "resources.h"
#include "text.h"

namespace daftar::http::resources {
namespace {

constexpr std::int64_t kUsualMessages = 50;
constexpr std::int64_t kMostMessages = 100;
constexpr std::size_t kListedBytes = 512;
constexpr std::size_t kOpenedBytes = kMiB;

template <class Value>
Value unless_refused(Result<Value> result) {
  if (result) return std::move(*result);
  const bool gone = result.error().code == ErrorCode::kUnknownTopicOrPartition;
  throw Failure(gone ? Status::kNotFound : Status::kInternalError, result.error().message);
}

// Text is UTF-8 with no control characters but those of layout. An excerpt may end within a character.
std::optional<std::string_view> as_text(const Excerpt& excerpt) {
  constexpr std::size_t kLongestCharacter = 4;
  const std::string_view text = std::string_view{excerpt.bytes}.substr(0, utf8_prefix(excerpt.bytes));
  const std::size_t spare = excerpt.bytes.size() < excerpt.size ? kLongestCharacter - 1 : 0;
  const bool controls = std::ranges::any_of(
      text, [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r'; });
  if (controls || text.size() + spare < excerpt.bytes.size()) return std::nullopt;
  return text;
}

Json json_of(const std::optional<Excerpt>& excerpt) {
  if (!excerpt) return {};
  Json content{{"size", excerpt->size}, {"cut", excerpt->bytes.size() < excerpt->size}};
  if (const auto text = as_text(*excerpt)) {
    content["text"] = *text;
  } else {
    content["hex"] = boost::algorithm::hex_lower(excerpt->bytes);
  }
  return content;
}

Json json_of(const Message& message) {
  constexpr std::array kStandings{"stable", "unstable", "aborted"};
  Json headers = Json::array();
  for (const auto& [name, value] : message.headers)
    headers.push_back({{"name", json_of(name)}, {"value", json_of(value)}});
  return {{"partition", message.partition},
          {"offset", raw(message.offset)},
          {"timestamp", message.timestamp},
          {"standing", kStandings.at(static_cast<std::size_t>(raw(message.standing)))},
          {"key", json_of(message.key)},
          {"value", json_of(message.value)},
          {"headers", std::move(headers)},
          {"header_count", message.header_count}};
}

partition::TopicPtr readable_topic(const Question& question) {
  const std::string_view name = question.required("topic");
  question.view.require(acl::Operation::kRead, acl::topic(name));
  return question.view.topic(name);
}

// All of the partition that the query names, or of each.
std::vector<Stretch> whole_stretches(const Question& question, const partition::Topic& topic) {
  const auto count = static_cast<std::int32_t>(topic.partitions.size());
  const std::optional<std::int64_t> only = question.number("partition", count - 1);
  if (!only && topic.partitions.size() > kMostBrowsedPartitions) {
    throw Failure(Status::kBadRequest,
                  fmt::format("choose a partition: the topic has more than {}", kMostBrowsedPartitions));
  }
  std::vector<Stretch> stretches;
  for (auto index = static_cast<std::int32_t>(only.value_or(0)); index <= only.value_or(count - 1); ++index) {
    const partition::Watermarks marks = unless_refused(topic.find(index)->watermarks());
    stretches.push_back({index, topic.find(index), marks.start, marks.high});
  }
  return stretches;
}

// A cursor is an offset for each stretch, with commas between. It has none for partitions added since.
std::string cursor_of(const std::vector<Stretch>& stretches, Offset Stretch::* edge) {
  std::vector<std::int64_t> offsets(stretches.size());
  std::ranges::transform(stretches, offsets.begin(), [&](const Stretch& each) { return raw(each.*edge); });
  return fmt::to_string(fmt::join(offsets, ","));
}

std::optional<std::vector<Offset>> read_cursor(const Question& question, std::string_view name,
                                               std::size_t size) {
  const auto text = question.text(name);
  if (!text) return std::nullopt;
  std::vector<Offset> offsets;
  for (const std::string_view part : config::split_list(*text))
    offsets.push_back(Offset{parse_number(name, part)});
  offsets.resize(size);
  return offsets;
}

void narrow(std::vector<Stretch>& stretches, const Question& question) {
  const auto from = read_cursor(question, "from", stretches.size());
  const auto to = read_cursor(question, "to", stretches.size());
  const std::optional<Timestamp> time = question.number("time");
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    Stretch& stretch = stretches[i];
    Offset first = from ? (*from)[i] : Offset{question.number("offset").value_or(0)};
    if (time && !from) {
      const auto found =
          unless_refused(stretch.partition->find_time(*time, partition::Isolation::kUncommitted));
      first = std::max(first, found ? found->offset : stretch.to);
    }
    stretch.from = std::max(stretch.from, first);
    if (to) stretch.to = std::min(stretch.to, (*to)[i]);
  }
}

}  // namespace

Json messages(Question& question) {
  const partition::TopicPtr topic = readable_topic(question);
  const std::string_view order = question.text("order").value_or("newest");
  if (order != "newest" && order != "oldest")
    throw Failure(Status::kBadRequest, "order must be newest or oldest");
  const Search search{
      .newest_first = order == "newest",
      .key = std::optional<Bytes>{question.text("key")},
      .limit = static_cast<std::size_t>(question.number("limit", kMostMessages).value_or(kUsualMessages)),
      .excerpt_bytes = kListedBytes};
  std::vector<Stretch> stretches = whole_stretches(question, *topic);
  const std::string end = cursor_of(stretches, &Stretch::to);
  narrow(stretches, question);

  const Findings findings = unless_refused(browse(std::move(stretches), search));
  Json list = Json::array();
  for (const Message& each : findings.messages) list.push_back(json_of(each));
  std::int64_t remaining = 0;
  for (const Stretch& stretch : findings.left)
    remaining += std::max<std::int64_t>(stretch.to - stretch.from, 0);
  const std::string rest = cursor_of(findings.left, search.newest_first ? &Stretch::to : &Stretch::from);
  return {{"messages", std::move(list)},
          {"rest", remaining > 0 ? Json(rest) : Json()},
          {"remaining", remaining},
          {"end", end}};
}

Json one_message(Question& question) {
  const partition::TopicPtr topic = readable_topic(question);
  question.required("partition");
  const Offset offset{parse_number("offset", question.required("offset"), INT64_MAX - 1)};
  Stretch stretch = whole_stretches(question, *topic).front();
  stretch.from = offset;
  stretch.to = std::min(stretch.to, offset + 1);
  const Findings findings = unless_refused(browse({stretch}, {.limit = 1, .excerpt_bytes = kOpenedBytes}));
  if (findings.messages.empty()) throw Failure(Status::kNotFound, "there is no message at that offset");
  return json_of(findings.messages.front());
}

}  // namespace daftar::http::resources
