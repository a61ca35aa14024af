#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "format.h"
#include "scanner.h"

namespace daftar::cli {

// Reads records from a stream by a format such as `%k %v\n`.
//
// A format that ends in its only line break, and has no sizes, reads lines. A record then never runs into the
// next line, and a byte order mark, a CR before the line break and blank lines are passed over.
class RecordInput {
 public:
  // What the format has no field for stays unset.
  struct Fields {
    std::optional<Bytes> topic;
    std::optional<Bytes> key;
    std::optional<Bytes> value;
    std::optional<std::int32_t> partition;
    std::vector<std::pair<Bytes, Bytes>> headers;
  };

  struct Tidiness {
    bool verbatim = false;  // Passes over nothing.
    bool keep_blank_lines = false;
  };

  // Throws Misuse for a format that cannot be followed.
  RecordInput(std::string_view format, Tidiness tidiness, Scanner::Source source);

  bool reads(char field) const;
  // Null at the end. Throws Failure, naming the line, at input that does not fit.
  const Fields* next();
  std::uint64_t blank_lines() const { return blank_lines_; }

 private:
  struct Step {
    Token token;
    std::optional<TextStyle> text;
    std::optional<NumberStyle> number;
    std::optional<std::uint64_t> fixed;  // As in `%K{4}`, which reads nothing.
    bool sized = false;                  // Whether an earlier step gives this text's size.
    std::string delimiter;               // What ends this text, if it has no size.
    std::vector<Step> each_header;
  };
  using Sizes =
      std::array<std::uint64_t, 4>;  // Of the topic, the key and the value, and the count of headers.

  static std::vector<Step> compile(const std::vector<Token>& tokens, std::string_view allowed);
  std::optional<ByteView> next_line();
  void follow(const std::vector<Step>& steps, Scanner& in, Fields& into) const;
  std::uint64_t read_number(const Step& step, Scanner& in) const;
  void read_text(const Step& step, Scanner& in, std::uint64_t size, bool last, Bytes& into) const;
  [[noreturn]] void reject(std::string_view why) const;

  Tidiness tidiness_;
  Scanner stream_;
  bool by_line_ = false;
  std::vector<Step> steps_;
  Fields fields_;
  std::uint64_t position_ = 0;  // The number of the line, or else of the record.
  std::uint64_t blank_lines_ = 0;
};

}  // namespace daftar::cli
