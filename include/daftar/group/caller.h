#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "daftar/base/ids.h"

namespace daftar::group {

// Who sent a request, and in which version.
struct Caller {
  std::int16_t version = 0;
  std::string_view client_id;
  std::string_view address;
};

// Takes a response that may have to wait for other members. It is called exactly once, on any thread and
// under none of the coordinator's locks. The response may reach its client once the ticket is committed.
template <class Response>
using Answer = std::function<void(Response, Ticket)>;

}  // namespace daftar::group
