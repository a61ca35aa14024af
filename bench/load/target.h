#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "daftar/base/environment.h"
#include "daftar/base/error_code.h"
#include "daftar/client/tls.h"

namespace daftar::load {

using Seconds = std::chrono::duration<double>;

// A broker that is silent for this long has failed the run.
inline constexpr Millis kPatience = std::chrono::minutes{1};

// A lone broker: all load goes to this address, whatever it advertises.
struct Target {
  std::string host;
  std::uint16_t port = 0;
  std::shared_ptr<const client::Tls> tls;
};

[[noreturn]] void fail(std::string_view api, ErrorCode error);

inline void require_ok(std::string_view api, ErrorCode error) {
  if (error != ErrorCode::kNone) fail(api, error);
}

// Repeats `attempt` while it yields an error that Kafka gives until something new is ready.
void await_ok(std::string_view api, const std::function<ErrorCode()>& attempt);

}  // namespace daftar::load
