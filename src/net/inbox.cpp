#include "inbox.h"

#include <utility>

namespace daftar::net {

void Inbox::set_limit(FrameReader::Limit limit) {
  if (limit.bytes > budget_.largest) limit = {budget_.largest, "a quarter of daftar.memory.bytes"};
  reader_.set_limit(limit);
}

void Inbox::pop() {
  reader_.pop();
  popped_ = true;
}

bool Inbox::lease(std::size_t bytes, bool may_ask) {
  if (bytes <= leased()) return true;
  const bool outsize = bytes > budget_.requests.limit() / 4;
  if (outsize) usual_.set(0);
  MemoryLease& fitting = outsize ? outsize_ : usual_;
  if ((may_ask || in_line_) && fitting.take(bytes)) {
    in_line_ = false;
    return true;
  }
  if (in_line_) return false;
  reader_.shrink();
  usual_.set(0);
  if (reader_.need() == 0) return true;  // It has yet to fill a block.
  in_line_ = may_ask;
  if (in_line_) fitting.await(bytes, loop_, on_memory_);
  return false;
}

std::span<char> Inbox::space(bool may_ask) {
  const bool contended = budget_.requests.contended();
  // Between requests, a client that never pauses goes to the back of the line.
  if (std::exchange(popped_, false) && leased() > 0 && (contended || outsize_.bytes() > 0)) {
    reader_.shrink();
    usual_.set(0);
    outsize_.set(0);
  }
  // A read that was left pending would pin the buffer after its request has gone.
  if (leased() > 0 && reader_.front()) return {};
  const std::size_t need = reader_.need();
  starved_ = !lease(need, may_ask);
  if (starved_) return {};
  const std::span<char> room = reader_.space({.bytes = leased(), .reads_ahead = !contended});
  const std::size_t in_use = std::max(need, reader_.capacity() > kBlockSize ? reader_.capacity() : 0);
  if (usual_.bytes() > in_use) usual_.set(in_use);
  return room;
}

}  // namespace daftar::net
