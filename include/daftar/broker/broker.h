#pragma once

#include <memory>

#include "daftar/broker/services.h"
#include "daftar/config/server_config.h"
#include "daftar/storage/context.h"

namespace daftar::broker {

// The whole broker but for sockets, threads and the real disk. Its executors must stop, and its conversations
// end, before it is destroyed.
class Broker {
 public:
  // Returns when recovery is finished and the declared topics are there. Throws std::runtime_error, with one
  // line for the operator, if it cannot start. The journal's limit comes from `config`.
  Broker(const config::ServerConfig& config, const Environment& environment, storage::FileSystem& file_system,
         storage::StoreLimits limits = {}, std::size_t memory_bytes = MemoryBudget::kMostByDefault);
  ~Broker();

  Services& services();

  // Checks that the running broker can take another configuration, and gives the step that makes it do so,
  // which `config` must outlive. Throws std::runtime_error, with one line for the operator, if it cannot.
  Task prepare(const config::ServerConfig& config);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daftar::broker
