#pragma once

#include <set>

#include "models/log_model.h"

namespace daftar::sim {

// What one route must copy, and where to.
class RouteModel {
 public:
  struct Rules {
    std::string name;
    std::string from;
    std::string to;
    std::int32_t target_partitions = 1;
    std::string key_prefix;                      // With none, all records match.
    std::optional<std::size_t> may_refuse_from;  // A size of value.
  };

  RouteModel(World& world, Ledger& ledger, Rules route_rules)
      : rules(std::move(route_rules)), world_(world), ledger_(ledger) {}

  // Each record once, in its partition's order.
  void copied(std::int32_t partition, const TestRecord& copy);
  void buried(const TestRecord& letter);
  // When the route has nothing left to do.
  void judge_ends() const;

  const Rules rules;

 private:
  bool matches(const Sent& sent) const;
  const Sent& moved(const TestRecord& found);

  World& world_;
  Ledger& ledger_;
  std::set<std::int64_t> moved_;
  std::vector<const Sent*> undelayed_;  // As they were copied.
};

}  // namespace daftar::sim
