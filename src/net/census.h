#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>

#include "daftar/base/guarded.h"
#include "daftar/base/result.h"
#include "daftar/config/values.h"

namespace daftar::net {

// The open connections of all listeners. Any thread may call it.
class Census : public std::enable_shared_from_this<Census> {
 public:
  // One connection's place in it, which is given up with the last copy.
  using Seat = std::shared_ptr<const Census>;

  // `most` is what the process has descriptors for.
  explicit Census(std::size_t most) : most_(most) {}

  // A refusal names the limit. Limits that clients have set are stored, so they leave the broker's own
  // machine a few connections with which to take them back.
  Result<Seat> admit(const std::string& address, const config::BrokerConfig& config,
                     const config::BrokerConfig& at_start);

  std::atomic<bool> draining = false;

 private:
  struct Counts {
    std::size_t all = 0;
    std::map<std::string, std::int32_t> by_address;
  };

  void leave(const std::string& address);

  std::size_t most_;
  Guarded<Counts> counts_;
};

}  // namespace daftar::net
