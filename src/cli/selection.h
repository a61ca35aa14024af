#pragma once

#include <string>
#include <vector>

#include "context.h"
#include "daftar/client/admin.h"
#include "daftar/client/offsets.h"
#include "daftar/record/batch.h"

// Turns options that several commands have into what the client takes.
namespace daftar::cli {

// The names under `key`; with --regex, those of the broker's that one of them matches, which must be some.
std::vector<std::string> chosen_topics(Context& context, std::string_view key);
std::vector<std::string> chosen_groups(Context& context, std::string_view key);
// Those of `names` that match one of the patterns under `key`.
std::vector<std::string> matching(const Arguments& args, std::string_view key,
                                  std::vector<std::string> names);

// Of these topics, in order: all, or those that --partitions names.
client::Partitions chosen_partitions(Context& context, const std::vector<std::string>& topics);

client::Place chosen_place(const Arguments& args, std::string_view key);
record::Codec chosen_codec(const Arguments& args);

// Each value under `key` is KEY=VALUE, or for a deletion, KEY. A value such as `7d` is sent as a number.
std::vector<client::ConfigChange> chosen_configs(
    const Arguments& args, std::string_view key,
    protocol::ConfigOperation operation = protocol::ConfigOperation::kSet);

}  // namespace daftar::cli
