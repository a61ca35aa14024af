#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "daftar/base/address_range.h"
#include "daftar/config/load.h"
#include "support/fuzz.h"

// The YAML file, and what flags and variables say.
namespace daftar::fuzz {
namespace {

bool loads(config::Sources sources) {
  sources.elsewhere = true;
  return config::load(sources).errors.empty();
}

struct EmptyFolder {
  EmptyFolder() { std::filesystem::create_directory(path); }
  ~EmptyFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("daftar-fuzz-{}", getpid());
};

// With no slash, and no escape that could make one, the input can name no file outside the folder.
bool yaml(ByteView input) {
  static const EmptyFolder folder;
  Bytes text{input};
  std::ranges::replace_if(text, [](char each) { return each == '/' || each == '\\'; }, '_');
  const std::string path = folder.path / "daftar.yaml";
  std::ofstream{path, std::ios::binary} << text;
  return loads({.file = path});
}

Seeds tests_of_loading() {
  Seeds seeds = literals_in("tests/unit/config/load_test.cpp");
  std::ranges::move(literals_in("tests/unit/config/security_test.cpp"), std::back_inserter(seeds));
  return seeds;
}

Seeds files() {
  Seeds seeds = tests_of_loading();
  for (const char* path : {"config/lab.yaml", "config/production.yaml", "examples/shop/daftar.yaml"})
    seeds.push_back(read_file(path));
  return seeds;
}

bool setting(ByteView input) { return loads({.set = {Bytes{input}}}); }
bool variable(ByteView input) { return loads({.environment = {Bytes{input}}}); }

bool address(ByteView input) {
  const bool range = AddressRange::parse(input).has_value();
  return loads({.listen = Bytes{input}}) || range;
}

}  // namespace

std::vector<Target> targets() {
  return {{"yaml", yaml, files},
          {"setting", setting, tests_of_loading},
          {"variable", variable, tests_of_loading},
          {"address", address, tests_of_loading}};
}

}  // namespace daftar::fuzz
