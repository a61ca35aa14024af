#pragma once

#include "context.h"
#include "record_format.h"

namespace daftar::cli {

// Formats records, and writes them out in large pieces.
class RecordPrinter {
 public:
  RecordPrinter(Context& context, RecordFormat format) : context_(context), format_(std::move(format)) {}

  void add(Shown shown) {
    constexpr std::size_t kPiece = 256 * kKiB;
    shown.number = ++count_;
    format_(shown, text_);
    if (text_.size() >= kPiece) flush();
  }

  void flush() {
    context_.write(text_);
    text_.clear();
  }

  std::int64_t count() const { return count_; }

 private:
  Context& context_;
  RecordFormat format_;
  std::string text_;
  std::int64_t count_ = 0;
};

}  // namespace daftar::cli
