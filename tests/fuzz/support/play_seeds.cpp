#include <algorithm>
#include <cstdlib>

#include "fuzz.h"

// A target that accepts none of its seeds has rotted: fuzzing would never get past its first check.
int main() try {
  bool sound = true;
  for (const daftar::fuzz::Target& target : daftar::fuzz::targets()) {
    const daftar::fuzz::Seeds seeds = target.seeds();
    const auto accepted =
        std::ranges::count_if(seeds, [&](const auto& seed) { return accepts(target, seed); });
    fmt::print("{}: {} of {} seeds accepted\n", target.name, accepted, seeds.size());
    sound = sound && accepted > 0;
  }
  return sound ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return EXIT_FAILURE;
}
