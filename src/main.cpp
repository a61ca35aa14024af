#include <unistd.h>

#include <iostream>

#include "daftar/cli/cli.h"

int main(int argc, char** argv) {
  daftar::cli::Invocation invocation{.out = std::cout, .err = std::cerr};
  for (int i = 1; i < argc; ++i) invocation.arguments.emplace_back(argv[i]);
  for (char** entry = environ; *entry != nullptr; ++entry) invocation.environment.emplace_back(*entry);
  return daftar::cli::run(invocation);
}
