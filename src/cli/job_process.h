#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "daftar/client/share_consumer.h"

// A job as a child process. No shell comes between, so nothing in a job is ever read as a command.
namespace daftar::cli {

// The inherited variables, and the job's, each as NAME=VALUE. Bytes that are not text come as base64, under
// the same name with `_BASE64` after it.
std::vector<std::string> job_environment(const client::Job& job, std::string_view group,
                                         std::span<const std::string> inherited);

// Starts it in a process group of its own, out of reach of Ctrl-C, with `input` to read and `output` to write
// to. Throws std::system_error.
pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment, ByteView input,
            int output);

// Sends SIGTERM to these children and whatever they have started, and SIGKILL to what is left once `patient`
// says no. It returns when the children have ended.
void end_all(std::vector<pid_t> children, const std::function<bool()>& patient);

}  // namespace daftar::cli
