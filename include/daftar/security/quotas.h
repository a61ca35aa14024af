#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "daftar/base/environment.h"
#include "daftar/base/guarded.h"
#include "daftar/config/security.h"
#include "daftar/security/rules.h"

namespace daftar::security {

using QuotaKey = std::pair<config::QuotaEntity, std::string>;

// Whether the entity can have this quota.
Result<> check_quota(const QuotaKey& key, double value);
// Kafka has other kinds too, which are stored and described.
bool is_enforced(std::string_view quota);

// The quota that binds a client, and with whom it shares it.
struct Share {
  QuotaKey sharers;  // Its entity has the client's own names, where the quota's has defaults.
  double bytes_per_second = 0;
};

// The quotas that are set.
class Quotas {
 public:
  struct Value {
    double amount = 0;
    Origin origin{};
  };
  using All = std::map<QuotaKey, Value>;

  void put(const QuotaKey& key, Value value) { values_[key] = value; }
  void remove(const QuotaKey& key) { values_.erase(key); }
  void remove_declared();

  const All& all() const { return values_; }
  // The most specific one counts, in Kafka's order.
  std::optional<Share> find(std::string_view quota, std::string_view user, std::string_view client_id) const;

 private:
  All values_;
};

// What the sharers of one quota have used, as a debt that time pays off. Any thread may call it.
class Allowance {
 public:
  // So much time's worth may be used at once. It is short, so that even a brief run keeps near its rate.
  static constexpr Millis kBurst{250};

  explicit Allowance(Instant now) : state_({.as_of = now}) {}

  // Answers with how long the client must now wait.
  Millis use(std::size_t bytes, double bytes_per_second, Instant now);
  // Whether it is as good as new.
  bool is_paid_off(Instant now) const;

 private:
  struct State {
    Instant as_of{};
    double debt = 0;  // In bytes.
    double bytes_per_second = 0;

    double debt_at(Instant now) const;
  };
  Guarded<State> state_;
};

// Any thread may call it.
class Allowances {
 public:
  std::shared_ptr<Allowance> of(const QuotaKey& sharers, Instant now);

 private:
  struct Table {
    std::map<QuotaKey, std::shared_ptr<Allowance>> entries;
    std::size_t sweep_at = 0;
  };
  Guarded<Table> table_;
};

}  // namespace daftar::security
