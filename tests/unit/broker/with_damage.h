#pragma once

#include <gmock/gmock.h>

#include <map>

#include "daftar/broker/repair.h"
#include "daftar/storage/reader.h"
#include "with_broker.h"

namespace daftar::testing {

using Offsets = std::vector<std::int64_t>;

// A broker whose files can be harmed, checked and repaired.
class WithDamage : public WithBroker {
 public:
  static constexpr const char* kSegment = "t-0/00000000000000000000.log";

 protected:
  void shut_down() {
    ASSERT_TRUE(broker.checkpoint());
    kill();
  }
  void kill() {
    disconnect();
    broker.kill();
  }

  void flip(const std::string& path, std::size_t position, int bit = 4) {
    const char byte = broker.disk.contents(path).at(position);
    broker.disk.overwrite(path, position, Bytes(1, static_cast<char>(byte ^ (1 << bit))));
  }
  // In the file that holds it, among those whose paths begin so.
  void flip_text(std::string_view text, std::string_view place) {
    for (const std::string& path : broker.disk.files()) {
      const std::size_t at = path.starts_with(place) ? broker.disk.contents(path).find(text) : Bytes::npos;
      if (at != Bytes::npos) return flip(path, at);
    }
    FAIL() << text << " is not in " << place;
  }

  // But for the many zeros in the reserve.
  std::map<std::string, Bytes> all_files() const {
    std::map<std::string, Bytes> files;
    for (const std::string& path : broker.disk.files())
      files[path] = path == "reserve" ? "" : broker.disk.contents(path);
    return files;
  }

  void restore(const std::map<std::string, Bytes>& files) {
    SimulatedDisk& disk = broker.disk;
    for (const storage::DirectoryEntry& entry : disk.list("")) disk.remove(entry.name);
    for (const auto& [path, bytes] : files) {
      const std::string directory = path.substr(0, path.find('/'));
      if (directory != path) disk.make_directory(directory);
      disk.open(path, storage::FileSystem::IfMissing::kCreate);
      disk.set_contents(path, bytes);
      if (directory != path) disk.sync_directory(directory);
    }
    disk.sync_directory("");
  }

  storage::Report verify() { return broker::verify(broker.disk); }
  storage::Report repair() { return broker::repair(broker.disk, broker.simulation(), broker.simulation()); }

  void expect_refusal() {
    EXPECT_THAT([&] { broker.start(); },
                ::testing::ThrowsMessage<storage::CannotOpen>(::testing::HasSubstr("daftar log repair")));
    kill();
  }

  static Offsets lost_in(const storage::Report& report, const std::string& log = "t-0") {
    Offsets lost;
    for (const storage::Finding& each : report.findings) {
      for (Offset offset = each.from; each.log == log && offset < each.to; offset = offset + 1)
        lost.push_back(raw(offset));
    }
    return lost;
  }

  // As a consumer would that goes on at the next offset after each error.
  struct Reading {
    std::vector<TestRecord> records;
    Offsets refused;
  };
  Reading read_past_errors(const TopicId& topic) {
    Reading reading;
    for (Offset next{};;) {
      const auto fetched = fetch(client(), topic, next);
      if (fetched.error != ErrorCode::kNone) {
        if (fetched.error != ErrorCode::kCorruptMessage) throw std::runtime_error("a fetch was refused");
        reading.refused.push_back(raw(next));
        next = next + 1;
        continue;
      }
      if (fetched.records.bytes.empty()) return reading;
      storage::each_batch(fetched.records.bytes, [&](const record::Batch& batch, ByteView whole) {
        if (!batch.header.has(record::BatchHeader::kControl))
          std::ranges::copy(records_in(whole), std::back_inserter(reading.records));
        next = batch.header.end_offset();
        return true;
      });
    }
  }

  static std::vector<TestRecord> without(std::vector<TestRecord> records, const Offsets& lost) {
    std::erase_if(records,
                  [&](const TestRecord& each) { return std::ranges::count(lost, raw(each.offset)) > 0; });
    return records;
  }
};

}  // namespace daftar::testing
