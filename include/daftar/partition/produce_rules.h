#pragma once

#include "daftar/config/values.h"
#include "daftar/record/check.h"

namespace daftar::partition {

// What a topic asks of the batches that producers and routes bring it.
record::ProduceRules produce_rules(const config::TopicConfig& config, Timestamp now);

}  // namespace daftar::partition
