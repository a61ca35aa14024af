#pragma once

#include "daftar/protocol/message.h"

// The directories in which a broker keeps its partitions.
namespace daftar::protocol {

struct DescribeLogDirsResponse;
struct AlterReplicaLogDirsResponse;

struct DescribeLogDirsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeLogDirs, .name = "DescribeLogDirs", .versions = {1, 5}, .flexible_from = 2};
  using Response = DescribeLogDirsResponse;

  struct Topic {
    std::string topic;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic, self.partitions); }
  };

  std::optional<std::vector<Topic>> topics;  // Null asks for all of them.

  static void fields(auto& wire, auto& self) { wire(self.topics); }
};

struct DescribeLogDirsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    std::int64_t partition_size = 0;
    std::int64_t offset_lag = 0;
    bool is_future_key = false;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.partition_size, self.offset_lag, self.is_future_key);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  struct Directory {
    ErrorCode error = ErrorCode::kNone;
    std::string log_dir;
    std::vector<Topic> topics;
    std::int64_t total_bytes = -1;
    std::int64_t usable_bytes = -1;
    bool is_cordoned = false;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.log_dir, self.topics);
      wire.since(4, self.total_bytes, self.usable_bytes);
      wire.since(5, self.is_cordoned);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::vector<Directory> results;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms);
    wire.since(3, self.error);
    wire(self.results);
  }
};

struct AlterReplicaLogDirsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kAlterReplicaLogDirs,
                                 .name = "AlterReplicaLogDirs",
                                 .versions = {1, 2},
                                 .flexible_from = 2};
  using Response = AlterReplicaLogDirsResponse;

  struct Topic {
    std::string name;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  struct Directory {
    std::string path;
    std::vector<Topic> topics;

    static void fields(auto& wire, auto& self) { wire(self.path, self.topics); }
  };

  std::vector<Directory> dirs;

  static void fields(auto& wire, auto& self) { wire(self.dirs); }
};

struct AlterReplicaLogDirsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.error); }
  };

  struct Topic {
    std::string topic_name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> results;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.results); }
};

}  // namespace daftar::protocol
