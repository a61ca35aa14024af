#pragma once

#include "clients/stage.h"
#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/metadata.h"
#include "models/offset_model.h"

// What more than one kind of client asks. An empty result means that it should be asked again.
namespace daftar::sim {

// One fetch, judged by the log's model. From below the log's start it gives no records and moves on to there.
Story<std::optional<LogModel::Reading>> read(Link& link, LogModel& log, Offset from, bool committed_only,
                                             Millis wait = {});
Story<std::optional<Offset>> list_offset(Link& link, const LogModel& log, Timestamp time);
Story<std::optional<Offset>> committed_offset(Link& link, std::string group, const LogModel& log);
// The same, judged by the offset's model.
Story<std::optional<Offset>> check_offset(Link& link, std::string group, const LogModel& log,
                                          OffsetModel& model);

struct Committer {
  std::string group;
  std::string member;
  std::int32_t epoch = -1;
};
Story<std::optional<ErrorCode>> commit_offset(Link& link, const Committer& committer, const LogModel& log,
                                              Offset offset, OffsetModel& model);

// These ask until they are answered.

struct Resource {
  protocol::ConfigResourceType type{};
  std::string name;
};
Story<std::string> get_config(Link& link, const Resource& resource, const char* key);
Story<ErrorCode> set_config(Link& link, const Resource& resource, const char* key, const std::string& value);
// Empty if there is no such topic.
Story<std::optional<protocol::MetadataResponse::Topic>> describe_topic(Link& link, const std::string& name);

}  // namespace daftar::sim
