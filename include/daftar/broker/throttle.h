#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "daftar/base/environment.h"
#include "daftar/protocol/message.h"

namespace daftar::security {
class Allowance;
class Security;
}  // namespace daftar::security

namespace daftar::broker {

// Charges one connection's bytes to the quota that binds them. Any thread may call it.
class Toll {
 public:
  Toll(const Clock& clock, std::shared_ptr<security::Allowance> allowance, double bytes_per_second)
      : clock_(clock), allowance_(std::move(allowance)), bytes_per_second_(bytes_per_second) {}

  // Answers with the reply's throttle time, for which the connection is not read.
  std::int32_t charge(std::size_t bytes);
  Millis wait() const { return until_.load() - clock_.now(); }
  // The most that one fetch should return, so that no reply is far ahead of the rate.
  std::int32_t largest_reply() const;

 private:
  const Clock& clock_;
  std::shared_ptr<security::Allowance> allowance_;
  double bytes_per_second_;
  std::atomic<Instant> until_{};
};

// A connection's quotas, as they stand for the client id that it last used. Use it only on the peer's loop.
class Throttle {
 public:
  Throttle(security::Security& security, const Clock& clock) : security_(security), clock_(clock) {}

  // How long this request must still wait, if that is above zero. A connection that is new to a quota first
  // waits for what others owe, so that reconnecting gains nothing.
  Millis wait(protocol::ApiKey key, std::string_view user, std::string_view client_id);
  // For the request that `wait` has just let through. Null if no quota binds it.
  const std::shared_ptr<Toll>& toll(protocol::ApiKey key) const;

 private:
  struct Flow {
    std::uint64_t generation = 0;  // Zero until it is used.
    std::string client_id;
    std::shared_ptr<Toll> toll;
  };

  security::Security& security_;
  const Clock& clock_;
  std::array<Flow, 2> flows_;  // Producing and fetching.
};

}  // namespace daftar::broker
