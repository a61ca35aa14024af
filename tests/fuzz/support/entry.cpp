#include <cstdlib>
#include <fstream>
#include <sstream>

#include "fuzz.h"

namespace daftar::fuzz {
namespace {

// From the opening quote. Leaves `at` on the closing one.
Bytes read_literal(ByteView source, std::size_t& at) {
  if (source.substr(at - 1).starts_with("R\"(")) {
    const std::size_t begin = at + 2;
    at = source.find(")\"", begin) + 1;
    return Bytes{source.substr(begin, at - 1 - begin)};
  }
  Bytes text;
  for (++at; at < source.size() && source[at] != '"' && source[at] != '\n'; ++at) {
    const bool escaped = source[at] == '\\';
    if (escaped) ++at;
    text += escaped && source[at] == 'n' ? '\n' : source[at];
  }
  return text;
}

void write_seeds(const std::filesystem::path& folder) {
  char choice = 0;
  for (const Target& target : targets()) {
    int number = 0;
    for (const Bytes& seed : target.seeds())
      std::ofstream{folder / fmt::format("seed-{}-{}", target.name, ++number), std::ios::binary} << choice
                                                                                                 << seed;
    ++choice;
  }
}

}  // namespace

bool accepts(const Target& target, ByteView input) {
  try {
    return target.run(input);
  } catch (const Malformed&) {
    return false;
  }
}

Bytes read_file(const std::filesystem::path& path) {
  const std::ifstream file{DAFTAR_SOURCE_DIR / path, std::ios::binary};
  if (!file) throw std::runtime_error(fmt::format("cannot read {}", path.string()));
  return (std::ostringstream{} << file.rdbuf()).str();
}

Seeds literals_in(const std::filesystem::path& path) {
  const Bytes source = read_file(path);
  Seeds found;
  for (std::size_t at = source.find('"'); at != Bytes::npos; at = source.find('"', at + 1))
    found.push_back(read_literal(source, at));
  return found;
}

}  // namespace daftar::fuzz

// With FUZZ_SEEDS set to the corpus's folder, the seeds are put there before libFuzzer reads it.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  if (const char* folder = secure_getenv("FUZZ_SEEDS")) daftar::fuzz::write_seeds(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::vector<daftar::fuzz::Target> all = daftar::fuzz::targets();
  if (size == 0 || data[0] >= all.size()) return -1;
  accepts(all[data[0]], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
