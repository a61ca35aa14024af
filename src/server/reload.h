#pragma once

#include <functional>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/config/load.h"

namespace daftar::server {

// Reads the configuration again, and has the running broker follow all of it or none. For one thread.
class Reloader {
 public:
  // Checks the next configuration, changing nothing, and gives the step that applies it. It refuses by
  // throwing std::runtime_error with one line for the operator; the step must not fail. Whatever needs a
  // restart is in `next` as it is in `running`.
  using Part = std::function<Task(const config::ServerConfig& running, const config::ServerConfig& next)>;

  Reloader(config::Sources sources, config::ServerConfig running)
      : sources_(std::move(sources)), running_(std::move(running)) {}

  // Parts are applied in the order of these calls.
  void add(Part part) { parts_.push_back(std::move(part)); }

  // Whether it was applied. Either way, the log says why.
  bool reload();

 private:
  std::optional<std::vector<Task>> check(const config::ServerConfig& next) const;

  const config::Sources sources_;
  config::ServerConfig running_;
  std::vector<Part> parts_;
};

}  // namespace daftar::server
