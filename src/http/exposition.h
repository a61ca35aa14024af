#pragma once

#include <prometheus/metric_family.h>

#include <deque>
#include <string>

#include "daftar/base/meters.h"

namespace daftar::http {

// Metrics being gathered for one scrape. Label values must be UTF-8.
class Exposition {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  // Valid as long as the exposition is.
  class Family {
   public:
    explicit Family(prometheus::MetricFamily& family) : family_(&family) {}

    template <class Number>
      requires std::is_arithmetic_v<Number>
    void add(Number value, Labels labels = {}) const {
      prometheus::ClientMetric& metric = append(std::move(labels));
      metric.counter.value = metric.gauge.value = static_cast<double>(value);
    }
    void add(const meters::Durations& durations, Labels labels = {}) const;

   private:
    prometheus::ClientMetric& append(Labels labels) const;

    prometheus::MetricFamily* family_;
  };

  Family counter(std::string name, std::string help);
  Family gauge(std::string name, std::string help);
  Family histogram(std::string name, std::string help);

  // In Prometheus's text format.
  std::string text() &&;

 private:
  std::deque<prometheus::MetricFamily> families_;
};

}  // namespace daftar::http
