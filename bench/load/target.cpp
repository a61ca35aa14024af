#include "target.h"

#include <fmt/core.h>

#include <stdexcept>
#include <thread>

#include "daftar/client/error.h"

namespace daftar::load {

void fail(std::string_view api, ErrorCode error) {
  throw std::runtime_error(fmt::format("{} failed: {}", api, client::explain(error)));
}

void await_ok(std::string_view api, const std::function<ErrorCode()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  ErrorCode error = attempt();
  while (client::is_passing(error) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(Millis{20});
    error = attempt();
  }
  require_ok(api, error);
}

}  // namespace daftar::load
