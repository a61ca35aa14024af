#pragma once

#include <csignal>
#include <utility>
#include <vector>

namespace daftar::cli {

// While it lasts, SIGINT, SIGTERM and SIGHUP ask the command to finish. One at a time.
class Signals {
 public:
  // Past `patience` of them, one ends the process. With `children`, a child's exit wakes the descriptor too.
  explicit Signals(int patience = 1, bool children = false);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  int stops() const;
  bool stopping() const { return stops() > 0; }
  // Readable from a signal until `reset`.
  int descriptor() const;
  void reset() const;

 private:
  std::vector<std::pair<int, struct sigaction>> before_;
};

}  // namespace daftar::cli
