#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/group/caller.h"
#include "daftar/partition/topic.h"
#include "records.h"

namespace daftar::group {

// One decision of a shard: the time that it is taken at, and all that is to come of it. The records are
// stored together. The rest happens after that, outside the shard's lock.
struct Turn {
  Instant now;
  Timestamp wall = kNoTimestamp;

  std::vector<Record> records;
  std::vector<partition::TopicPtr> pinned;  // Topics whose names the records point into.
  std::vector<std::function<void(Ticket)>> answers;
  std::vector<std::string> notes;  // For the broker's log.

  // Leaves `to` empty, so that nobody is answered twice. Does nothing if it is empty already.
  template <class Response>
  void answer(Answer<Response>& to, Response response) {
    if (!to) return;
    answers.emplace_back([call = std::exchange(to, nullptr), reply = std::move(response)](
                             Ticket ticket) mutable { call(std::move(reply), ticket); });
  }
};

}  // namespace daftar::group
