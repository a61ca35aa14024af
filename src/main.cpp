#include <unistd.h>

#include <iostream>

#include "daftar/cli/cli.h"

int main(int argc, char** argv) {
  daftar::cli::Invocation invocation{.out = std::cout,
                                     .err = std::cerr,
                                     .in = STDIN_FILENO,
                                     .out_is_terminal = isatty(STDOUT_FILENO) == 1,
                                     .out_is_file = lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0,
                                     .err_is_terminal = isatty(STDERR_FILENO) == 1};
  for (int i = 1; i < argc; ++i) invocation.arguments.emplace_back(argv[i]);
  for (char** entry = environ; *entry != nullptr; ++entry) invocation.environment.emplace_back(*entry);
  return daftar::cli::run(invocation);
}
