#pragma once

#include "clients/clients.h"

namespace daftar::sim {

// Chooses one seed's settings, topics, groups, queues, routes and clients, and holds their models.
class Cast {
 public:
  explicit Cast(Stage& stage);

 private:
  void add_log_topics();
  void add_groups();
  void add_queues();
  void add_queue(std::string group, std::vector<std::string> topics);
  void add_routes();
  void add_writers();
  TopicRules job_topic(std::string name, std::int32_t partitions);

  Stage& stage_;
  Dice& dice_;
  config::ServerConfig& config_;
  std::vector<TopicRules> topics_;
  std::deque<GroupModel> groups_;
  std::deque<QueueModel> queues_;
  std::deque<RouteModel> routes_;
};

}  // namespace daftar::sim
