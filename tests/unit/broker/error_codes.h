#pragma once

#include <vector>

#include "daftar/base/error_code.h"

namespace daftar::testing {

// Those of a reply's entries, in order.
template <class Entry>
std::vector<ErrorCode> errors(const std::vector<Entry>& entries) {
  std::vector<ErrorCode> codes;
  codes.reserve(entries.size());
  for (const Entry& entry : entries) codes.push_back(entry.error);
  return codes;
}

}  // namespace daftar::testing
