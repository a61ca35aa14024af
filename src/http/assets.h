#pragma once

#include <span>
#include <string_view>

namespace daftar::http {

struct Asset {
  std::string_view path;  // Under console/.
  std::string_view bytes;
};

// The console's files, as the build embedded them.
std::span<const Asset> assets();

}  // namespace daftar::http
