#include "daftar/http/history.h"

#include <algorithm>

namespace daftar::http {
namespace {

using Points = History::Points;
using Rates = History::Rates;

constexpr std::array kRates{&Rates::records_in, &Rates::bytes_in, &Rates::bytes_out};

// How long a step that has ended is given for its sample, before it is shown as one without.
constexpr Millis kGrace{1000};

// The points as they stand so many steps later, with `filler` for the new ones.
Points after(Points points, std::int64_t steps, float filler) {
  const auto shift = std::clamp<std::int64_t>(steps, 0, std::ssize(points));
  std::fill(std::shift_left(points.begin(), points.end(), shift), points.end(), filler);
  return points;
}

void add(Points& sum, const Points& more) { std::ranges::transform(sum, more, sum.begin(), std::plus{}); }

float each_second(std::uint64_t in_a_step) {
  return static_cast<float>(in_a_step) / std::chrono::duration<float>{History::kStep}.count();
}

}  // namespace

Instant History::end_of_step(Instant now) { return now - now.time_since_epoch() % kStep + kStep; }

void History::record(Instant now, const Sample& sample) {
  const Instant end = end_of_step(now) - kStep;
  const auto state = state_.lock();
  if (!state->first) state->first = end;
  const std::int64_t steps = (end - std::exchange(state->last, end)) / kStep;
  record_traffic(*state, steps, sample.topics);
  record_lag(*state, steps, sample.lag);
}

void History::record_traffic(State& state, std::int64_t steps, const std::vector<Sample::Topic>& topics) {
  auto before = std::exchange(state.flows, {});
  for (const auto& [name, id, traffic] : topics) {
    if (traffic == partition::Traffic{}) continue;
    auto known = before.extract(name);
    const bool same_topic = known && known.mapped().id == id;
    Flow& flow = same_topic ? state.flows.insert(std::move(known)).position->second : state.flows[name];
    for (const auto series : kRates) flow.rates.*series = after(flow.rates.*series, steps, 0);
    flow.rates.records_in.back() += each_second(traffic.records_in - flow.counted.records_in);
    flow.rates.bytes_in.back() += each_second(traffic.bytes_in - flow.counted.bytes_in);
    flow.rates.bytes_out.back() += each_second(traffic.bytes_out - flow.counted.bytes_out);
    flow.id = id;
    flow.counted = traffic;
  }
}

void History::record_lag(State& state, std::int64_t steps, const std::map<Reader, std::int64_t>& lag) {
  for (auto& [reader, points] : state.lags) {
    points = after(points, steps, points.back());
    points.back() = 0;
  }
  for (const auto& [reader, records] : lag) {
    if (records > 0) state.lags[reader].back() = static_cast<float>(records);
  }
  std::erase_if(state.lags, [](const auto& each) { return each.second == Points{}; });
}

History::Span History::span(Instant now) const {
  const auto state = state_.lock();
  const Instant end = std::max(state->last, end_of_step(now - kGrace) - kStep);
  if (!state->first) return {end};
  return {end, std::min(static_cast<std::size_t>((end - *state->first) / kStep) + 1, kPoints)};
}

Rates History::traffic(const Span& span, const std::function<bool(const std::string&)>& wanted) const {
  const auto state = state_.lock();
  Rates sum;
  for (const auto& [topic, flow] : state->flows) {
    if (!wanted(topic)) continue;
    for (const auto series : kRates) add(sum.*series, flow.rates.*series);
  }
  for (const auto series : kRates) sum.*series = after(sum.*series, (span.end - state->last) / kStep, 0);
  return sum;
}

Points History::lag(const Span& span, const std::function<bool(const Reader&)>& wanted) const {
  const auto state = state_.lock();
  Points sum{};
  for (const auto& [reader, points] : state->lags) {
    if (wanted(reader)) add(sum, points);
  }
  return after(sum, (span.end - state->last) / kStep, sum.back());
}

std::map<std::string, float> History::latest_rates(const Span& span) const {
  const auto state = state_.lock();
  std::map<std::string, float> rates;
  if (span.end > state->last) return rates;
  for (const auto& [topic, flow] : state->flows) {
    if (flow.rates.records_in.back() > 0) rates.emplace(topic, flow.rates.records_in.back());
  }
  return rates;
}

}  // namespace daftar::http
