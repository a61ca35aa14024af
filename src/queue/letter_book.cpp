#include "letter_book.h"

#include <algorithm>

namespace daftar::queue {

void LetterBook::load(const Slots& slots) {
  for (auto each = slots.lower_bound({partition_, Slot::Kind::kCursor});
       each != slots.end() && each->first.partition == partition_; ++each) {
    ByteReader in{each->second};
    if (each->first.kind == Slot::Kind::kLetters) {
      runs_.emplace(Offset{each->first.index}, in.read<Offset>());
    } else {
      done_ = in.read<Offset>();
      asked_ = in.read<Offset>();
    }
  }
  count_ = count_between(done_, end());
}

void LetterBook::erase_stored(Changes& changes) const {
  changes.erase({partition_, Slot::Kind::kCursor});
  for (const auto& [begin, end] : runs_) changes.erase({partition_, Slot::Kind::kLetters, raw(begin)});
}

void LetterBook::put_cursor(Changes& changes) const {
  changes.put({partition_, Slot::Kind::kCursor}, encode_offsets({done_, asked_}));
}

std::map<Offset, Offset>::const_iterator LetterBook::first_run_after(Offset offset) const {
  const auto later = runs_.upper_bound(offset);
  return later != runs_.begin() && std::prev(later)->second > offset ? std::prev(later) : later;
}

std::int64_t LetterBook::count_between(Offset begin, Offset end) const {
  std::int64_t count = 0;
  for (auto run = first_run_after(begin); run != runs_.end() && run->first < end; ++run) {
    count += std::min(run->second, end) - std::max(run->first, begin);
  }
  return count;
}

void LetterBook::add(Run run, Changes& changes) {
  count_ += run.end - run.begin;
  if (!runs_.empty() && runs_.rbegin()->second == run.begin) run.begin = runs_.rbegin()->first;
  runs_[run.begin] = run.end;
  changes.put({partition_, Slot::Kind::kLetters, raw(run.begin)}, encode_offsets({run.end}));
}

void LetterBook::follow_log_start(Offset start, Changes& changes) {
  done_before(start, changes);
  while (!runs_.empty() && runs_.begin()->second <= start) {
    changes.erase({partition_, Slot::Kind::kLetters, raw(runs_.begin()->first)});
    runs_.erase(runs_.begin());
  }
}

Offset LetterBook::end_of_run_at(Offset offset) const {
  const auto run = first_run_after(offset);
  return run != runs_.end() && run->first <= offset ? run->second : offset;
}

void LetterBook::ask_for_all(Changes& changes) {
  asked_ = end();
  put_cursor(changes);
}

std::optional<LetterBook::Run> LetterBook::asked() const {
  const auto run = first_run_after(done_);
  if (run == runs_.end() || std::max(run->first, done_) >= asked_) return std::nullopt;
  return Run{std::max(run->first, done_), std::min(run->second, asked_)};
}

void LetterBook::done_before(Offset end, Changes& changes) {
  if (end <= done_) return;
  count_ -= count_between(done_, end);
  done_ = end;
  asked_ = std::max(asked_, end);
  put_cursor(changes);
}

}  // namespace daftar::queue
