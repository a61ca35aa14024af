#pragma once

#include <optional>
#include <string>

#include "daftar/cli/cli.h"
#include "daftar/config/load.h"

// Each command answers with its exit status.
namespace daftar::cli {

inline constexpr int kUsageError = 2;

int serve(const config::Sources& sources);

int check_config(const Invocation& invocation, const config::Sources& sources, bool json);

struct HealthOptions {
  std::optional<std::string> brokers;
  std::string wait = "0s";
  bool json = false;
};

int check_health(const Invocation& invocation, const HealthOptions& options);

}  // namespace daftar::cli
