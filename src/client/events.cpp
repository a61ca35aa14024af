#include "daftar/client/events.h"

#include <fmt/core.h>

#include <array>
#include <string_view>

#include "daftar/base/result.h"

namespace daftar::client {
namespace {

constexpr std::array kTypes{"created", "paid", "packed", "shipped", "refunded"};
constexpr std::array kWords{"blue", "cotton", "large",  "ceramic",  "walnut",  "gift",
                            "lamp", "shirt",  "kettle", "notebook", "express", "fragile",
                            "door", "please", "leave",  "evening"};

const char* pick(std::mt19937& random, const auto& choices) { return choices[random() % choices.size()]; }

std::string item(std::mt19937& random) {
  const auto sku = random() % 100'000;
  const char* name = pick(random, kWords);
  const auto quantity = 1 + random() % 5;
  const auto cents = random() % 20'000;
  return fmt::format(R"({{"sku":"S{:05}","name":"{}","quantity":{},"cents":{}}})", sku, name, quantity,
                     cents);
}

}  // namespace

Event Events::next(std::size_t size) {
  constexpr std::string_view kBeforeNote = R"(],"note":")";
  constexpr std::string_view kEnd = R"("})";

  Event event{.key = fmt::format("customer-{:06}", random_() % 1'000'000)};
  std::string& json = event.value;
  const auto order = random_();
  const char* type = pick(random_, kTypes);
  const auto time = 1'750'000'000'000 + random_() % 60'000;
  json = fmt::format(R"({{"order":"{:08x}","type":"order.{}","time":{},"items":[)", order, type, time);
  invariant(event.key.size() + json.size() + kBeforeNote.size() + kEnd.size() <= size,
            "an event has room for its fixed fields");

  // As many items as fit, and then a note that fills the rest.
  const std::size_t note_end = size - event.key.size() - kEnd.size();
  for (std::string more = item(random_); json.size() + more.size() + kBeforeNote.size() <= note_end;
       more = ',' + item(random_)) {
    json += more;
  }
  json += kBeforeNote;
  while (json.size() < note_end) json.append(pick(random_, kWords)).push_back(' ');
  json.resize(note_end);
  json += kEnd;
  return event;
}

}  // namespace daftar::client
