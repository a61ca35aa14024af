#pragma once

#include "clients/stage.h"
#include "models/group_model.h"
#include "models/queue_model.h"
#include "models/route_model.h"

// Each of these adds clients to a run, and the verdicts that belong to them. What they are given must last.
namespace daftar::sim {

// Creates the topics, and then grows, trims, alters, deletes and recreates them.
void add_admin(Stage& stage, std::vector<TopicRules> topics);
// Reads every log again after each start, and parts of them in between.
void add_auditor(Stage& stage);

void add_idempotent_producer(Stage& stage);
// It never sends a batch twice, so a refusal is final.
void add_plain_producer(Stage& stage);
// With `bumps`, of the generation whose epoch rises with each transaction (KIP-890).
void add_transactor(Stage& stage, std::string id, bool bumps);

// Commits offsets for any log without joining a group, and deletes them and the group.
void add_clerk(Stage& stage);
void add_classic_member(Stage& stage, GroupModel& group);
void add_consumer_member(Stage& stage, GroupModel& group);
void add_group_verdict(Stage& stage, GroupModel& group);

void add_worker(Stage& stage, QueueModel& queue);
// Follows a queue's dead letters, and may redrive them.
void add_queue_keeper(Stage& stage, QueueModel& queue, bool redrives);
void add_route_keeper(Stage& stage, RouteModel& route);

}  // namespace daftar::sim
