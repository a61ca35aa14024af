#include "job_process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <map>
#include <system_error>
#include <thread>

#include "daftar/config/text.h"
#include "daftar/record/headers.h"
#include "daftar/security/crypto.h"
#include "record_format.h"
#include "report.h"

namespace daftar::cli {
namespace {

constexpr std::string_view kPrefix = "DAFTAR_JOB_";

std::string header_variable(ByteView key) {
  std::string name = "HEADER_";
  for (const unsigned char letter : key)
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  return name;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// Unlike a pipe, it takes any size at once, whether or not the child reads.
std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_holding(ByteView bytes) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{::fdopen(::memfd_create("job", MFD_CLOEXEC), "w+"),
                                                       &std::fclose};
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot store a job's value");
  }
  return file;
}

}  // namespace

std::vector<std::string> job_environment(const client::Job& job, std::string_view group,
                                         std::span<const std::string> inherited) {
  std::map<std::string, std::string> own{{"GROUP", std::string{group}},
                                         {"TOPIC", job.claim.partition.topic},
                                         {"PARTITION", std::to_string(job.claim.partition.index)},
                                         {"OFFSET", std::to_string(raw(job.claim.offset))},
                                         {"TIMESTAMP", std::to_string(job.timestamp)},
                                         {"ATTEMPT", std::to_string(job.attempt)},
                                         {"HEADERS", headers_json(job.headers)}};
  if (job.key) own["KEY"] = *job.key;
  for (const auto& [key, value] : record::read_headers(job.headers))
    own[header_variable(key)] = value.value_or("");

  std::vector<std::string> variables;
  for (const std::string& variable : inherited) {
    if (!variable.starts_with(kPrefix)) variables.push_back(variable);
  }
  for (const auto& [name, bytes] : own) {
    const bool is_text = bytes.find('\0') == std::string::npos && to_json_string(bytes);
    variables.push_back(is_text ? fmt::format("{}{}={}", kPrefix, name, bytes)
                                : fmt::format("{}{}_BASE64={}", kPrefix, name, security::to_base64(bytes)));
  }
  return variables;
}

pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment, ByteView input,
            int output) {
  const auto file = file_holding(input);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ::fileno(file.get()), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

  sigset_t ignored_here;
  ::sigemptyset(&ignored_here);
  ::sigaddset(&ignored_here, SIGPIPE);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = ::posix_spawnp(&child, command.at(0).c_str(), &actions, &attributes,
                                   pointers_to(command).data(), pointers_to(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot run {}", config::quote(command[0])));
  return child;
}

void end_all(std::vector<pid_t> children, const std::function<bool()>& patient) {
  constexpr Millis kPause{10};
  const auto is_gone = [](pid_t child) {
    ::waitpid(child, nullptr, WNOHANG);  // Until it is reaped, it keeps its process group alive.
    return ::kill(-child, 0) != 0;
  };
  for (const pid_t child : children) ::kill(-child, SIGTERM);
  while (!children.empty() && patient()) {
    std::this_thread::sleep_for(kPause);
    std::erase_if(children, is_gone);
  }
  for (const pid_t child : children) ::kill(-child, SIGKILL);
  for (const pid_t child : children) ::waitpid(child, nullptr, 0);
}

}  // namespace daftar::cli
