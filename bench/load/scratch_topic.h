#pragma once

#include <string>
#include <utility>
#include <vector>

#include "daftar/client/connection.h"
#include "target.h"

namespace daftar::load {

using TopicConfigs = std::vector<std::pair<std::string, std::string>>;

// The topic of one run, and the tally of what the broker has acknowledged in it. It is created under a new
// name, and deleted when this goes.
class ScratchTopic {
 public:
  // Returns once every partition is ready.
  ScratchTopic(Target target, std::int32_t partitions, const TopicConfigs& configs);
  ~ScratchTopic();

  const Target& target() const { return target_; }
  const std::string& name() const { return name_; }
  const TopicId& id() const { return id_; }
  std::int32_t partitions() const { return static_cast<std::int32_t>(acknowledged_.size()); }

  // For the calls before and after the load.
  client::Connection& admin() { return admin_; }

  void acknowledge(std::int32_t partition, std::int32_t records);
  Offset acknowledged_end(std::int32_t partition) const;
  // Throws unless each partition ends exactly where its acknowledgements say.
  void verify_ends();

 private:
  Target target_;
  client::Connection admin_;
  std::string name_;
  TopicId id_;
  std::vector<Offset> acknowledged_;
};

}  // namespace daftar::load
