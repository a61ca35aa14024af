#include <gmock/gmock.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <fstream>

#include "daftar/base/buffer.h"
#include "daftar/storage/posix_file_system.h"
#include "support/simulated_disk.h"

namespace daftar::storage {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum FileSystem::IfMissing;

class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path()) {
    std::string name = parent / "daftar-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
    path_ = name;
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void write(File& file, std::uint64_t position, ByteView bytes) { file.write(position, {&bytes, 1}); }

void write_direct_block(File& file, std::uint64_t position, char fill) {
  const Buffer buffer{kBlockSize};
  std::fill_n(buffer.data(), kBlockSize, fill);
  file.write_direct(position, std::array{ByteView{buffer.data(), kBlockSize}});
}

Bytes contents(File& file) {
  Bytes bytes(file.size() + 1, '?');
  bytes.resize(file.read(0, bytes));
  return bytes;
}

auto fails_with(std::errc error, const std::string& path) {
  return ::testing::Throws<IoError>(
      AllOf(::testing::Property(&IoError::code, std::make_error_condition(error)),
            ::testing::Property(&IoError::what, HasSubstr(path))));
}

// What storage may rely on, of the real thing and of its stand-in alike.
class Contract : public ::testing::TestWithParam<std::string> {
 protected:
  Contract() : directory_(GetParam() == "tmpfs" ? "/dev/shm" : fs::temp_directory_path()) {
    if (GetParam() == "simulated") {
      disk = std::make_unique<testing::SimulatedDisk>(1);
    } else {
      disk = std::make_unique<PosixFileSystem>(directory_.path());
    }
    disk->make_directory("d");
  }

  std::vector<std::string> listing(const std::string& path) const {
    std::vector<std::string> lines;
    for (const DirectoryEntry& entry : disk->list(path)) {
      lines.push_back(entry.name + (entry.is_directory ? "/" : ":") + std::to_string(entry.size));
    }
    return lines;
  }

  std::unique_ptr<FileSystem> disk;

 private:
  TemporaryDirectory directory_;
};
INSTANTIATE_TEST_SUITE_P(FileSystem, Contract, ::testing::Values("posix", "tmpfs", "simulated"),
                         [](const auto& each) { return each.param; });

TEST_P(Contract, ReadsWhatWasWrittenWithZerosInTheGaps) {
  const auto file = disk->open("d/f", kCreate);
  file->write(0, std::array<ByteView, 4>{"", "hello", "", " world"});
  write(*file, 6, "W");
  write(*file, 9000, "!");
  write(*file, 20'000, "");
  file->start_sync();
  file->sync();
  file->drop_cache();
  EXPECT_EQ(contents(*disk->open("d/f", kCreate)), "hello World" + Bytes(8989, '\0') + "!");

  std::array<char, 4> some{};
  EXPECT_EQ(file->read(8999, some), 2);
  EXPECT_EQ(file->read(10'000, some), 0);
}

TEST_P(Contract, WritesMorePartsThanOneSystemCallTakes) {
  Bytes whole;
  for (int i = 0; i < 3 * IOV_MAX; ++i) whole += std::to_string(1000 + i);
  std::vector<ByteView> parts;
  for (std::size_t at = 0; at < whole.size(); at += 4) parts.push_back(ByteView{whole}.substr(at, 4));
  const auto file = disk->open("f", kCreate);
  file->write(0, parts);
  EXPECT_EQ(contents(*file), whole);
}

TEST_P(Contract, ACachedReadIsWholeOrNotAtAll) {
  const auto file = disk->open("f", kCreate);
  write(*file, 0, "abcdef");
  int hits = 0;
  for (int i = 0; i < 30; ++i) {
    Bytes into(4, '?');
    EXPECT_FALSE(file->read_cached(3, into));
    if (!file->read_cached(1, into)) continue;
    EXPECT_EQ(into, "bcde");
    ++hits;
  }
  EXPECT_TRUE(hits > 0 || GetParam() != "simulated");  // A real file system may never say yes.
}

TEST_P(Contract, TruncateForgetsAndAllocateOnlyGrows) {
  const auto file = disk->open("f", kCreate);
  write(*file, 0, Bytes(5000, 'x'));
  file->truncate(2);
  file->truncate(4);
  file->allocate(6000);
  file->allocate(1);
  EXPECT_EQ(contents(*file), "xx" + Bytes(5998, '\0'));
}

TEST_P(Contract, AnOpenFileOutlivesItsNameForDirectWritesToo) {
  const auto renamed = disk->open("a", kCreate);
  const auto removed = disk->open("b", kCreate);
  disk->rename("a", "d/a");
  disk->remove("b");
  const auto new_a = disk->open("a", kCreate);
  const auto new_b = disk->open("b", kCreate);

  write_direct_block(*renamed, 0, 'a');
  write_direct_block(*removed, kBlockSize, 'b');
  write(*renamed, kBlockSize, "tail");
  EXPECT_EQ(contents(*disk->open("d/a", kFail)), Bytes(kBlockSize, 'a') + "tail");
  EXPECT_EQ(contents(*removed), Bytes(kBlockSize, '\0') + Bytes(kBlockSize, 'b'));
  EXPECT_EQ(new_a->size() + new_b->size(), 0);
}

TEST_P(Contract, ListsRenamesAndRemoves) {
  write(*disk->open("d/z", kCreate), 0, "123");
  write(*disk->open("d/a", kCreate), 0, "1");
  disk->make_directory("d/m");
  disk->open("d/m/inner", kCreate);
  disk->make_directory("d/m");
  EXPECT_THAT(listing("d"), ElementsAre("a:1", "m/0", "z:3"));

  disk->rename("d/z", "d/a");
  disk->rename("d/m", "d/n");
  disk->sync_directory("d");
  EXPECT_THAT(listing("d"), ElementsAre("a:3", "n/0"));
  EXPECT_THAT(listing("d/n"), ElementsAre("inner:0"));

  disk->remove("");
  EXPECT_THAT(listing(""), ::testing::Contains("d/0"));
  disk->remove("d");
  disk->remove("d");
  disk->remove("d/n/inner");
  disk->sync_directory("");
  EXPECT_THAT(listing(""), ::testing::Not(::testing::Contains("d/0")));
}

TEST_P(Contract, FailuresNameTheirCauseAndPath) {
  using enum std::errc;
  disk->open("d/file", kCreate);
  disk->make_directory("empty");
  EXPECT_THAT([&] { disk->open("d/none", kFail); }, fails_with(no_such_file_or_directory, "d/none"));
  EXPECT_THAT([&] { disk->open("none/f", kCreate); }, fails_with(no_such_file_or_directory, "none/f"));
  EXPECT_THAT([&] { disk->open("empty", kCreate); }, fails_with(is_a_directory, "empty"));
  EXPECT_THAT([&] { disk->list("none"); }, fails_with(no_such_file_or_directory, "none"));
  EXPECT_THAT([&] { disk->list("d/file"); }, fails_with(not_a_directory, "d/file"));
  EXPECT_THAT([&] { disk->make_directory("none/d"); }, fails_with(no_such_file_or_directory, "none/d"));
  EXPECT_THAT([&] { disk->make_directory("d/file"); }, fails_with(not_a_directory, "d/file"));
  EXPECT_THAT([&] { disk->rename("none", "x"); }, fails_with(no_such_file_or_directory, "none"));
  EXPECT_THAT([&] { disk->rename("d/file", "empty"); }, fails_with(is_a_directory, "empty"));
  EXPECT_THAT([&] { disk->rename("empty", "d"); }, fails_with(directory_not_empty, "d"));
  EXPECT_THAT([&] { disk->sync_directory("none"); }, fails_with(no_such_file_or_directory, "none"));
}

TEST_P(Contract, ReportsItsSpace) {
  const VolumeSpace space = disk->space();
  EXPECT_GT(space.available, 0);
  EXPECT_LE(space.available, space.capacity);
}

TEST(PosixFileSystem, MakesItsDirectoryAndKeepsOthersOutOfIt) {
  const TemporaryDirectory temporary;
  const fs::path data = temporary.path() / "a/b/data/";
  PosixFileSystem disk{data};
  disk.make_directory("d");
  disk.open("f", kCreate);
  for (const fs::path& path : {temporary.path() / "a", data, data / "d", data / "f"}) {
    EXPECT_EQ(fs::status(path).permissions() & (fs::perms::others_all | fs::perms::group_write),
              fs::perms::none);
  }
}

TEST(PosixFileSystem, ASecondBrokerIsRefusedUntilTheFirstIsGone) {
  const TemporaryDirectory temporary;
  std::optional<PosixFileSystem> first{temporary.path()};
  const auto start = [&] { const PosixFileSystem second{temporary.path()}; };
  EXPECT_THAT(start, ThrowsMessage<std::runtime_error>(
                         AllOf(HasSubstr("another broker is using"), HasSubstr(temporary.path()))));
  first.reset();
  EXPECT_NO_THROW(start());
}

TEST(PosixFileSystem, AFileInTheWayIsNamedInOneLine) {
  const TemporaryDirectory temporary;
  const fs::path file = temporary.path() / "two\nlines";
  std::ofstream{file} << "x";
  for (const fs::path& data : {file, file / "data"}) {
    EXPECT_THAT([&] { const PosixFileSystem disk{data}; },
                AllOf(fails_with(std::errc::not_a_directory, "two\\nlines"),
                      ThrowsMessage<IoError>(HasSubstr("data directory"))));
  }
}

// Permissions do not bind root, so a child process gives that up.
TEST(PosixFileSystemDeathTest, AnUnwritableDirectoryIsRefused) {
  const TemporaryDirectory temporary;
  fs::permissions(temporary.path(), fs::perms{0555});
  const auto start_unprivileged = [&] {
    constexpr uid_t kNobody = 65534;
    if (::geteuid() == 0 && ::setuid(kNobody) != 0) return;
    try {
      const PosixFileSystem disk{temporary.path()};
    } catch (const IoError& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(1);
    }
  };
  EXPECT_EXIT(start_unprivileged(), ::testing::ExitedWithCode(1),
              "cannot write in the data directory .*denied");
}

TEST(PosixFileSystem, RemovesALinkAndNotWhatItLeadsTo) {
  const TemporaryDirectory temporary;
  PosixFileSystem disk{temporary.path()};
  disk.make_directory("doomed");
  disk.make_directory("elsewhere");
  disk.open("elsewhere/f", kCreate);
  fs::create_directory_symlink("../elsewhere", temporary.path() / "doomed/link");
  EXPECT_TRUE(disk.list("doomed").at(0).is_directory);
  fs::create_symlink("nowhere", temporary.path() / "doomed/broken");
  EXPECT_THAT([&] { disk.list("doomed"); }, fails_with(std::errc::no_such_file_or_directory, "broken"));

  disk.remove("doomed");
  EXPECT_FALSE(fs::exists(temporary.path() / "doomed"));
  EXPECT_TRUE(fs::exists(temporary.path() / "elsewhere/f"));
}

}  // namespace
}  // namespace daftar::storage
