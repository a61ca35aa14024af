#pragma once

#include <optional>

#include "admin_handlers.h"
#include "group_handlers.h"
#include "security_handlers.h"
#include "transaction_handlers.h"

// Every API that stores state and frees nothing has an overload here, which `dispatch` asks first while the
// journal's last room is kept for deletions. It gives a retriable refusal, or nothing if the request may go
// on. Produce and WriteTxnMarkers weigh the room for each partition themselves.
namespace daftar::broker {

template <class Request>
using Refused = std::optional<typename Request::Response>;

template <class Request, class... Listed>
concept OneOf = (std::same_as<Request, Listed> || ...);

template <OneOf<protocol::JoinGroupRequest, protocol::SyncGroupRequest, protocol::LeaveGroupRequest,
                protocol::ConsumerGroupHeartbeatRequest, protocol::ShareGroupHeartbeatRequest,
                protocol::AddOffsetsToTxnRequest, protocol::EndTxnRequest>
              Request>
Refused<Request> without_room(Call&, const Request&) {
  return typename Request::Response{.error = ErrorCode::kCoordinatorNotAvailable};
}

Refused<protocol::OffsetCommitRequest> without_room(Call& call, const protocol::OffsetCommitRequest& request);
Refused<protocol::TxnOffsetCommitRequest> without_room(Call& call,
                                                       const protocol::TxnOffsetCommitRequest& request);
Refused<protocol::InitProducerIdRequest> without_room(Call& call,
                                                      const protocol::InitProducerIdRequest& request);
Refused<protocol::AddPartitionsToTxnRequest> without_room(Call& call,
                                                          const protocol::AddPartitionsToTxnRequest& request);
Refused<protocol::CreateTopicsRequest> without_room(Call& call, const protocol::CreateTopicsRequest& request);
Refused<protocol::CreatePartitionsRequest> without_room(Call& call,
                                                        const protocol::CreatePartitionsRequest& request);
Refused<protocol::AlterConfigsRequest> without_room(Call& call, const protocol::AlterConfigsRequest& request);
// Lets through a request that only lowers retention, ends a hold on it, or sets the log level.
Refused<protocol::IncrementalAlterConfigsRequest> without_room(
    Call& call, const protocol::IncrementalAlterConfigsRequest& request);
// Rights can be taken away however full the volume is: deletions go on.
Refused<protocol::CreateAclsRequest> without_room(Call& call, const protocol::CreateAclsRequest& request);
Refused<protocol::AlterUserScramCredentialsRequest> without_room(
    Call& call, const protocol::AlterUserScramCredentialsRequest& request);
Refused<protocol::AlterClientQuotasRequest> without_room(Call& call,
                                                         const protocol::AlterClientQuotasRequest& request);
// Lets it through, but takes away its leave to create topics.
Refused<protocol::MetadataRequest> without_room(Call& call, protocol::MetadataRequest& request);

}  // namespace daftar::broker
