#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "daftar/config/load.h"

namespace daftar::config {

inline std::vector<std::string> lines(const std::vector<Note>& notes) {
  std::vector<std::string> all;
  all.reserve(notes.size());
  for (const Note& note : notes) all.push_back(to_string(note));
  return all;
}

// Loads text from a file in a folder of its own.
class Loading : public ::testing::Test {
 protected:
  Loading() { std::filesystem::create_directories(folder); }
  ~Loading() override { std::filesystem::remove_all(folder); }

  Loaded from(const std::string& text, Sources sources = {}) {
    sources.file = folder / "daftar.yaml";
    std::ofstream{*sources.file, std::ios::binary} << text;
    return load(sources);
  }

  ServerConfig good(const std::string& text, const Sources& sources = {}) {
    Loaded loaded = from(text, sources);
    EXPECT_THAT(lines(loaded.errors), ::testing::IsEmpty());
    return std::move(loaded.config);
  }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("daftar-config-test-{}", getpid());
};

}  // namespace daftar::config
