#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace daftar::cli {

// What a process is started with.
struct Invocation {
  std::vector<std::string> arguments;    // Without the program's name.
  std::vector<std::string> environment;  // Each NAME=VALUE.
  std::ostream& out;
  std::ostream& err;
  int in = 0;  // A descriptor, since a producer must know when nothing more has come.
  bool out_is_terminal = false;
  bool out_is_file = false;  // Unlike a pipe, it cannot lead back to the terminal.
  bool err_is_terminal = false;
};

// Runs one command, and answers with the exit status: 0, 1 if it failed, or 2 if it was not understood.
int run(const Invocation& invocation);

}  // namespace daftar::cli
