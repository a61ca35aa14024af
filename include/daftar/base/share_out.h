#pragma once

#include <cstddef>
#include <functional>

#include "daftar/base/environment.h"

namespace daftar {

// Runs job(0) to job(count - 1) and returns when all are done. The caller works too and takes whatever no
// helper has started, so it never waits for a busy executor, and needs no second thread at all.
void share_out(Executor& helpers, std::size_t most_helpers, std::size_t count,
               const std::function<void(std::size_t)>& job);

}  // namespace daftar
