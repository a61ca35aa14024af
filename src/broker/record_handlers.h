#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/api_versions.h"
#include "daftar/protocol/fetch.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/produce.h"
#include "daftar/protocol/topic_admin.h"

namespace daftar::broker {

protocol::ApiVersionsResponse handle(Call& call, const protocol::ApiVersionsRequest& request);
protocol::ProduceResponse handle(Call& call, const protocol::ProduceRequest& request);
void handle(Call& call, const protocol::FetchRequest& request, Reply<protocol::FetchResponse> reply);
void handle(Call& call, protocol::ListOffsetsRequest request, Reply<protocol::ListOffsetsResponse> reply);
protocol::OffsetForLeaderEpochResponse handle(Call& call,
                                              const protocol::OffsetForLeaderEpochRequest& request);
protocol::DeleteRecordsResponse handle(Call& call, const protocol::DeleteRecordsRequest& request);

}  // namespace daftar::broker
