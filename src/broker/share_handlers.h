#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/share_fetch.h"
#include "daftar/protocol/share_offsets.h"

// The requests about a share group's jobs.
namespace daftar::broker {

void handle(Call& call, const protocol::ShareFetchRequest& request,
            Reply<protocol::ShareFetchResponse> reply);
protocol::ShareAcknowledgeResponse handle(Call& call, const protocol::ShareAcknowledgeRequest& request);

protocol::DescribeShareGroupOffsetsResponse handle(Call& call,
                                                   const protocol::DescribeShareGroupOffsetsRequest& request);
protocol::AlterShareGroupOffsetsResponse handle(Call& call,
                                                const protocol::AlterShareGroupOffsetsRequest& request);
protocol::DeleteShareGroupOffsetsResponse handle(Call& call,
                                                 const protocol::DeleteShareGroupOffsetsRequest& request);

}  // namespace daftar::broker
