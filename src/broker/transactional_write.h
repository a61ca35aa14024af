#pragma once

#include "daftar/base/result.h"
#include "daftar/broker/services.h"
#include "daftar/record/marker.h"
#include "daftar/txn/transaction.h"

// What writing records and writing offsets inside a transaction have in common.
namespace daftar::broker {

// The coordinator's refusal of a write, in the words that the writer's version has for it.
ErrorCode for_writer(ErrorCode error, bool knows_abortable);

// Ends a producer's transaction in one partition. In `__consumer_offsets` that settles the offsets it holds.
Result<Ticket> write_marker(Services& services, const txn::TopicPartition& where,
                            const record::Marker& marker);

}  // namespace daftar::broker
