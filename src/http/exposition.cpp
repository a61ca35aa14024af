#include "exposition.h"

#include <prometheus/text_serializer.h>

#include <limits>
#include <sstream>

namespace daftar::http {

using prometheus::MetricFamily;
using prometheus::MetricType;

prometheus::ClientMetric& Exposition::Family::append(Labels labels) const {
  prometheus::ClientMetric& metric = family_->metric.emplace_back();
  metric.label = std::move(labels);
  return metric;
}

void Exposition::Family::add(const meters::Durations& durations, Labels labels) const {
  constexpr auto& kBounds = meters::Durations::kBoundsMicros;
  auto& histogram = append(std::move(labels)).histogram;
  histogram.sample_sum = std::chrono::duration<double>{durations.total}.count();
  for (std::size_t i = 0; i < durations.buckets.size(); ++i) {
    histogram.sample_count += durations.buckets[i];
    const double bound = i < kBounds.size() ? static_cast<double>(kBounds[i]) / std::micro::den
                                            : std::numeric_limits<double>::infinity();
    histogram.bucket.push_back({histogram.sample_count, bound});
  }
}

Exposition::Family Exposition::counter(std::string name, std::string help) {
  return Family{families_.emplace_back(MetricFamily{std::move(name), std::move(help), MetricType::Counter})};
}

Exposition::Family Exposition::gauge(std::string name, std::string help) {
  return Family{families_.emplace_back(MetricFamily{std::move(name), std::move(help), MetricType::Gauge})};
}

Exposition::Family Exposition::histogram(std::string name, std::string help) {
  return Family{
      families_.emplace_back(MetricFamily{std::move(name), std::move(help), MetricType::Histogram})};
}

std::string Exposition::text() && {
  std::ostringstream out;
  prometheus::TextSerializer{}.Serialize(
      out, {std::make_move_iterator(families_.begin()), std::make_move_iterator(families_.end())});
  return std::move(out).str();
}

}  // namespace daftar::http
