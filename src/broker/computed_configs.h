#pragma once

#include <string>
#include <string_view>

#include "daftar/broker/call.h"
#include "daftar/protocol/config_admin.h"

// Read-only group configs whose values are worked out for the asker. They are given only when asked for by
// name.
namespace daftar::broker {

// Adds them to the rest of the response, and replies.
void reply_with_computed_configs(Call& call, const protocol::DescribeConfigsRequest& request,
                                 protocol::DescribeConfigsResponse response,
                                 Reply<protocol::DescribeConfigsResponse> reply);

// Each runs on a worker, and gives ASCII, so that it can be cut anywhere. Topics that the asker may not
// describe are left out, of the totals too.
replay::Held<std::string> lag_as_json(Services& services, std::string_view group, security::Access& asker);
replay::Held<std::string> queue_status_as_json(Services& services, std::string_view group,
                                               security::Access& asker);

}  // namespace daftar::broker
