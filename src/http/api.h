#pragma once

#include <algorithm>
#include <optional>

#include "daftar/http/history.h"
#include "daftar/http/message.h"
#include "view.h"

// The JSON that the console is drawn from. All of it may wait for the disk, and throws Failure.
namespace daftar::http {

struct Question {
  const View& view;
  const History& history;
  const Fields& query;
  Ticket ticket{};  // The answer is held until this is committed.

  template <class Answer>
  Answer take(replay::Held<Answer> held) {
    ticket = std::max(ticket, held.ticket);
    return std::move(held.reply);
  }

  std::optional<std::string_view> text(std::string_view name) const;
  std::string_view required(std::string_view name) const;
  // From zero to `most`.
  std::optional<std::int64_t> number(std::string_view name, std::int64_t most = INT64_MAX) const;
  // Whether the name contains the query's `match`, in any letter case.
  bool matches(std::string_view name) const;
  History::Span span() const { return history.span(view.services.environment.clock.now()); }
};

// Of a query's parameter, or a part of one.
std::int64_t parse_number(std::string_view name, std::string_view text, std::int64_t most = INT64_MAX);

Response answer(std::string_view resource, Question& question);

}  // namespace daftar::http
