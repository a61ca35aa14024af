#include "support/simulated_disk.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "daftar/base/buffer.h"

// A crash test is only as good as its disk, so these pin down both what a cut may leave and what it may not.
namespace daftar::testing {
namespace {

using ::testing::UnorderedElementsAre;
using enum storage::FileSystem::IfMissing;

constexpr std::size_t kSector = 512;

// A sector full of each letter.
Bytes sectors(ByteView letters) {
  Bytes bytes;
  for (const char letter : letters) bytes.append(kSector, letter);
  return bytes;
}

void write(storage::File& file, std::uint64_t position, ByteView bytes) { file.write(position, {&bytes, 1}); }

std::shared_ptr<storage::File> durable_file(SimulatedDisk& disk, const std::string& path, ByteView letters) {
  auto file = disk.open(path, kCreate);
  write(*file, 0, sectors(letters));
  file->sync();
  disk.sync_directory("");
  return file;
}

// Each file as a letter for each sector: 0 for zeros, and ? for a mixture.
std::string picture(const SimulatedDisk& disk) {
  std::string all;
  for (const std::string& path : disk.files()) {
    all += (all.empty() ? "" : " ") + path + '=';
    const Bytes bytes = disk.contents(path);
    for (std::size_t at = 0; at < bytes.size(); at += kSector) {
      const bool plain = bytes.substr(at, kSector) == Bytes(kSector, bytes[at]);
      all += plain ? std::max(bytes[at], '0') : '?';
    }
  }
  return all;
}

// Everything that a power cut after the story can leave.
std::set<std::string> outcomes(const std::function<void(SimulatedDisk&)>& story) {
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    SimulatedDisk disk{seed};
    story(disk);
    disk.cut_power();
    const std::string first = picture(disk);
    disk.cut_power();
    EXPECT_EQ(picture(disk), first) << "what survives one cut is on the disk; seed " << seed;
    seen.insert(first);
  }
  return seen;
}

TEST(PowerCut, EachSectorKeepsAnyOfItsContentsSinceTheSync) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    const auto file = durable_file(disk, "f", "aaa");
    write(*file, kSector, sectors("bb"));
    file->start_sync();
    write(*file, 2 * kSector, sectors("c"));
  });
  EXPECT_THAT(seen, UnorderedElementsAre("f=aaa", "f=aab", "f=aac", "f=aba", "f=abb", "f=abc"));
}

TEST(PowerCut, AnAppendMayLeaveItsSizeWithoutItsBytes) {
  const auto seen =
      outcomes([](SimulatedDisk& disk) { write(*durable_file(disk, "f", "a"), kSector, sectors("bc")); });
  EXPECT_THAT(seen, UnorderedElementsAre("f=a", "f=a00", "f=ab0", "f=a0c", "f=abc"));
}

TEST(PowerCut, ATruncationOrAnAllocationHoldsOrDoesNot) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    durable_file(disk, "f", "abcdefghi")->truncate(kSector);
    durable_file(disk, "g", "a")->allocate(2 * kSector);
  });
  EXPECT_THAT(seen, UnorderedElementsAre("f=a g=a", "f=a g=a0", "f=abcdefghi g=a", "f=abcdefghi g=a0"));
}

TEST(PowerCut, SyncingAFileDoesNotSyncItsName) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    for (const char* path : {"f", "g"}) {
      const auto file = disk.open(path, kCreate);
      write(*file, 0, sectors("a"));
      file->sync();
    }
  });
  EXPECT_THAT(seen, UnorderedElementsAre("", "f=a", "g=a", "f=a g=a"));
}

TEST(PowerCut, ADirectoryNeedsItsOwnNameSynced) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    disk.make_directory("d");
    disk.open("d/f", kCreate);
    disk.sync_directory("d");
  });
  EXPECT_THAT(seen, UnorderedElementsAre("", "d/f="));
}

TEST(PowerCut, ARenameIsAtomicAndNeverLosesOrDoublesAFile) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    durable_file(disk, "f", "a");
    durable_file(disk, "g", "b");
    disk.rename("f", "g");
    disk.open("f", kCreate);
  });
  EXPECT_THAT(seen, UnorderedElementsAre("f=a g=b", "g=a", "f= g=a"));
}

TEST(PowerCut, ARenameBetweenDirectoriesNeedsBothSynced) {
  const auto move = [](SimulatedDisk& disk) {
    disk.make_directory("d");
    durable_file(disk, "f", "a");
    disk.rename("f", "d/f");
    disk.sync_directory("d");
  };
  EXPECT_THAT(outcomes(move), UnorderedElementsAre("f=a", "d/f=a"));
  EXPECT_THAT(outcomes([&](SimulatedDisk& disk) { move(disk), disk.sync_directory(""); }),
              UnorderedElementsAre("d/f=a"));
}

TEST(PowerCut, ARemovedDirectoryMayComeBackInPart) {
  const auto remove = [](SimulatedDisk& disk) {
    disk.make_directory("d");
    durable_file(disk, "d/f", "a");
    durable_file(disk, "d/g", "b");
    disk.sync_directory("d");
    disk.remove("d");
  };
  EXPECT_THAT(outcomes(remove), UnorderedElementsAre("", "d/f=a", "d/g=b", "d/f=a d/g=b"));
  EXPECT_THAT(outcomes([&](SimulatedDisk& disk) { remove(disk), disk.sync_directory(""); }),
              UnorderedElementsAre(""));
}

TEST(PowerCut, ASyncThatWorksAfterOneThatFailedMaySaveNothing) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    const auto file = durable_file(disk, "f", "a");
    write(*file, 0, sectors("b"));
    disk.refuse_after(SimulatedDisk::Operation::kSync, 1);
    EXPECT_THROW(file->sync(), storage::IoError);
    file->sync();
  });
  EXPECT_THAT(seen, UnorderedElementsAre("f=a", "f=b"));
}

TEST(PowerCut, AKillLosesNothingAndSavesNothing) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    write(*durable_file(disk, "f", "a"), 0, sectors("b"));
    disk.revive();
    EXPECT_EQ(picture(disk), "f=b");
  });
  EXPECT_THAT(seen, UnorderedElementsAre("f=a", "f=b"));
}

TEST(PowerCut, NoSyncedByteIsHarmedByUnalignedChangesAroundIt) {
  std::mt19937_64 random{1};
  SimulatedDisk disk{1};
  durable_file(disk, "f", "");
  for (int round = 0; round < 500; ++round) {
    const Bytes synced = disk.contents("f");
    Bytes model = synced;
    std::vector<bool> touched(64 * kKiB);
    const auto file = disk.open("f", kFail);
    for (auto changes = random() % 5; changes > 0; --changes) {
      const std::size_t at = random() % 20'000;
      if (random() % 5 == 0) {
        file->truncate(at);
        model.resize(at);
        std::fill(touched.begin() + static_cast<std::ptrdiff_t>(at), touched.end(), true);
      } else {
        const Bytes bytes(random() % 6000 + 1, static_cast<char>(random() % 255 + 1));
        write(*file, at, bytes);
        model.resize(std::max(model.size(), at + bytes.size()));
        model.replace(at, bytes.size(), bytes);
        std::fill_n(touched.begin() + static_cast<std::ptrdiff_t>(at), bytes.size(), true);
      }
    }
    ASSERT_TRUE(disk.contents("f") == model) << round;
    disk.cut_power();
    const Bytes left = disk.contents("f");
    for (std::size_t at = 0; at < synced.size(); at += 7) {
      ASSERT_TRUE(touched[at] || (at < left.size() && left[at] == synced[at])) << round << " at " << at;
    }
  }
}

TEST(SimulatedDisk, TheFatalWriteIsDoneInPartAndNothingWorksAfterIt) {
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SimulatedDisk disk{seed};
    const auto file = disk.open("f", kCreate);
    disk.fail_after(2);
    file->sync();
    EXPECT_FALSE(disk.has_failed());
    EXPECT_THROW(write(*file, 0, "ab"), PowerCut);
    EXPECT_THROW(disk.list(""), PowerCut);
    disk.revive();
    EXPECT_THROW(file->size(), PowerCut);
    EXPECT_EQ(disk.open_files(), 0);
    EXPECT_EQ(disk.open("f", kFail)->size(), disk.bytes_written());
    seen.insert(disk.contents("f"));
  }
  EXPECT_THAT(seen, UnorderedElementsAre("", "a", "ab"));
}

TEST(SimulatedDisk, FillsUpByBlocksAndFreesThemWhenTheLastHandleCloses) {
  const auto is_full =
      ::testing::Throws<storage::IoError>(::testing::Property(&storage::IoError::is_shortage, true));
  SimulatedDisk disk{1, 3 * kBlockSize};
  disk.make_directory("d");
  auto file = disk.open("f", kCreate);
  file->allocate(1);
  EXPECT_EQ(disk.space().available, kBlockSize);
  EXPECT_THAT([&] { write(*file, 0, Bytes(3 * kBlockSize, 'x')); }, is_full);
  EXPECT_EQ(file->size(), 2 * kBlockSize);
  EXPECT_THAT([&] { file->allocate(3 * kBlockSize); }, is_full);
  EXPECT_THAT([&] { disk.make_directory("e"); }, is_full);
  disk.set_capacity(0);
  write(*file, 100, "an overwrite");

  disk.remove("f");
  EXPECT_EQ(disk.used(), 3 * kBlockSize);
  EXPECT_EQ(disk.open_files(), 1);
  file.reset();
  EXPECT_EQ(disk.used(), kBlockSize);
}

TEST(SimulatedDisk, CatchesMisuseOfDirectWrites) {
  SimulatedDisk disk{1};
  const auto file = disk.open("f", kCreate);
  const Buffer buffer{2 * kBlockSize};
  std::fill_n(buffer.data(), buffer.capacity(), 'x');
  const auto direct = [&](std::uint64_t position, std::size_t skip, std::size_t size) {
    file->write_direct(position, std::array{ByteView{buffer.data() + skip, size}});
  };
  EXPECT_THROW(direct(1, 0, kBlockSize), std::logic_error);
  EXPECT_THROW(direct(0, 1, kBlockSize), std::logic_error);
  EXPECT_THROW(direct(0, 0, kSector), std::logic_error);

  write(*file, kBlockSize, "buffered");
  direct(0, 0, kBlockSize);
  EXPECT_THROW(direct(0, 0, 2 * kBlockSize), std::logic_error);
  file->sync();
  direct(0, 0, 2 * kBlockSize);
}

TEST(SimulatedDisk, DamageDoneByATestStays) {
  const auto seen = outcomes([](SimulatedDisk& disk) {
    durable_file(disk, "f", "aa");
    durable_file(disk, "g", "aa");
    disk.overwrite("f", kSector, "x");
    disk.set_contents("g", sectors("z"));
  });
  EXPECT_THAT(seen, UnorderedElementsAre("f=a? g=z"));
}

}  // namespace
}  // namespace daftar::testing
