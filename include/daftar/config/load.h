#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daftar/config/server_config.h"

namespace daftar::config {

// Where a configuration comes from. A flag beats the environment, which beats the file.
struct Sources {
  std::optional<std::string> file;
  std::vector<std::string> environment;  // Each NAME=VALUE.
  std::optional<std::string> data_dir;
  std::optional<std::string> listen;
  std::optional<std::string> http;
  std::vector<std::string> set;  // Each KEY=VALUE.
  // The broker may run where there are secrets that cannot be had here, so their lack is only a warning.
  bool elsewhere = false;
};

struct Place {
  std::string source;  // A file, a variable or a flag.
  int line = 0;        // From 1; zero if there is none.
};

struct Note {
  Place place;
  std::string message;
};

// As compilers print them: `daftar.yaml:7: ...`.
std::string to_string(const Place& place);
std::string to_string(const Note& note);

struct Loaded {
  ServerConfig config;  // To be used only if there are no errors.
  std::vector<Note> errors;
  std::vector<Note> warnings;
};

// Reads the file and those that it names. It goes on past an error, so that one run reports several.
Loaded load(const Sources& sources);

}  // namespace daftar::config
