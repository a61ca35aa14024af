#pragma once

#include "daftar/config/settings.h"

namespace daftar::config {

// `text` as Kafka prints it, if the setting allows it. `key` is the name that it was given under.
Result<std::string> normalize(const Setting& setting, std::string_view key, std::string_view text,
                              Syntax syntax);

// Answers with what `check(key, text)` makes of each value, or with its first refusal.
template <class Check>
Result<Properties> check_each(const Properties& overrides, const Check& check) {
  Properties checked;
  for (const auto& [key, text] : overrides) {
    Result<std::string> value = check(key, text);
    if (!value) return refusal_of(value);
    checked.emplace(key, std::move(*value));
  }
  return checked;
}

}  // namespace daftar::config
