#pragma once

#include <span>
#include <utility>
#include <vector>

#include "daftar/base/buffer.h"
#include "daftar/broker/conversation.h"

namespace daftar::net {

// Replies on their way out. Those queued while others are being sent share the next send.
class Outbox {
 public:
  void add(Frame frame) {
    unsent_ += frame.size();
    queued_memory_ += broker::memory_of(frame);
    if (queued_.bytes.empty()) {
      queued_ = std::move(frame);
      return;
    }
    for (Frame::Splice& splice : frame.splices) {
      queued_.splices.push_back({queued_.bytes.size() + splice.at, std::move(splice.slice)});
    }
    queued_.bytes += frame.bytes;
  }

  std::size_t unsent() const { return unsent_; }

  // A reply's memory is freed only when all of it has been sent.
  std::size_t memory() const { return queued_memory_ + sending_memory_; }

  // The first of the unsent bytes, until `sent`.
  std::span<const ByteView> next_parts() {
    if (parts_.empty()) {
      sending_ = std::exchange(queued_, {});
      sending_memory_ = std::exchange(queued_memory_, 0);
      sending_.append_parts_to(parts_);
    }
    return std::span{parts_}.subspan(done_);
  }

  void sent(std::size_t count) {
    unsent_ -= count;
    for (; done_ < parts_.size() && parts_[done_].size() <= count; ++done_) count -= parts_[done_].size();
    if (done_ < parts_.size()) return parts_[done_].remove_prefix(count);
    parts_.clear();
    done_ = 0;
    std::exchange(sending_, {});  // Assigning would leave the string its capacity.
    sending_memory_ = 0;
  }

 private:
  Frame queued_;
  Frame sending_;
  std::vector<ByteView> parts_;  // Of `sending_`.
  std::size_t done_ = 0;
  std::size_t unsent_ = 0;
  std::size_t queued_memory_ = 0;
  std::size_t sending_memory_ = 0;
};

}  // namespace daftar::net
