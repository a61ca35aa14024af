#include "target.h"

#include <fmt/core.h>

#include <stdexcept>
#include <thread>

namespace daftar::load {
namespace {

bool means_not_ready(ErrorCode error) {
  using enum ErrorCode;
  return error == kUnknownTopicOrPartition || error == kLeaderNotAvailable || error == kNotLeaderOrFollower ||
         error == kCoordinatorLoadInProgress || error == kCoordinatorNotAvailable || error == kNotCoordinator;
}

}  // namespace

void fail(std::string_view api, ErrorCode error) {
  throw std::runtime_error(fmt::format("{} failed with error {}", api, raw(error)));
}

void await_ok(std::string_view api, const std::function<ErrorCode()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  ErrorCode error = attempt();
  while (means_not_ready(error) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(Millis{20});
    error = attempt();
  }
  require_ok(api, error);
}

}  // namespace daftar::load
