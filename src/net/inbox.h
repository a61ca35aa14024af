#pragma once

#include "daftar/base/memory_budget.h"
#include "daftar/net/frame_reader.h"

namespace daftar::net {

// A connection's requests, within the memory budget. One that outgrows a block is read on only when all of it
// has been leased, so that requests which are half read never wait for each other.
class Inbox {
 public:
  Inbox(MemoryBudget& budget, Executor& loop) : budget_(budget), loop_(loop) {}

  void set_limit(FrameReader::Limit limit);
  // Posted when a wait for memory is over.
  void on_memory(Task task) { on_memory_ = std::move(task); }

  // As FrameReader's, but also empty while it waits for memory, or would need some and may not ask.
  std::span<char> space(bool may_ask);
  void received(std::size_t count) { reader_.received(count); }
  std::optional<ByteView> front() const { return reader_.front(); }
  void pop();

  // Whether the latest `space` was empty for lack of memory.
  bool starved() const { return starved_; }
  std::size_t leased() const { return usual_.bytes() + outsize_.bytes(); }
  bool in_the_way() const { return usual_.in_the_way() || outsize_.in_the_way(); }

 private:
  bool lease(std::size_t bytes, bool may_ask);

  MemoryBudget& budget_;
  Executor& loop_;
  Task on_memory_;
  MemoryLease usual_{budget_.requests};
  MemoryLease outsize_{budget_.outsize_requests};
  FrameReader reader_{0};
  bool popped_ = false;
  bool starved_ = false;
  bool in_line_ = false;
};

}  // namespace daftar::net
