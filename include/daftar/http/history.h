#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/guarded.h"
#include "daftar/partition/partition.h"

namespace daftar::http {

// The last quarter of an hour of traffic and lag, for the console's charts. It holds only topics and groups
// that had some. A step with no sample is one in which nothing happened: no traffic, and the same lag as
// before. Any thread may call it.
class History {
 public:
  static constexpr Millis kStep{5000};
  static constexpr std::size_t kPoints = 180;

  using Points = std::array<float, kPoints>;           // The newest is last.
  using Reader = std::pair<std::string, std::string>;  // A group, and a topic that it reads.

  struct Sample {
    struct Topic {
      std::string name;
      TopicId id;
      partition::Traffic traffic;
    };
    std::vector<Topic> topics;
    std::map<Reader, std::int64_t> lag;
  };

  // Each is for one second.
  struct Rates {
    Points records_in{};
    Points bytes_in{};
    Points bytes_out{};
  };

  // Which points there are at some moment.
  struct Span {
    Instant end{};          // When the newest step ended.
    std::size_t known = 0;  // So many of the last points; the others are from before the first sample.
  };

  // When the step that `now` is in ends, which is when its sample is due.
  static Instant end_of_step(Instant now);

  void record(Instant now, const Sample& sample);

  Span span(Instant now) const;
  // These add up the series that `wanted` picks.
  Rates traffic(const Span& span, const std::function<bool(const std::string& topic)>& wanted) const;
  Points lag(const Span& span, const std::function<bool(const Reader&)>& wanted) const;
  // Records a second in the newest step, for each topic that had any.
  std::map<std::string, float> latest_rates(const Span& span) const;

 private:
  struct Flow {
    TopicId id;
    partition::Traffic counted;
    Rates rates;
  };

  struct State {
    std::optional<Instant> first;  // Ends of steps, as is `last`.
    Instant last{};
    std::map<std::string, Flow> flows;
    std::map<Reader, Points> lags;
  };

  static void record_traffic(State& state, std::int64_t steps, const std::vector<Sample::Topic>& topics);
  static void record_lag(State& state, std::int64_t steps, const std::map<Reader, std::int64_t>& lag);

  Guarded<State> state_;
};

}  // namespace daftar::http
