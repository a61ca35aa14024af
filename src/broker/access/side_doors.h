#pragma once

#include <string>
#include <vector>

#include "daftar/base/result.h"
#include "daftar/broker/call.h"
#include "daftar/config/alter.h"

// Some configs make the broker read, write or delete records. Whoever changes one must have the rights to do
// that by hand.
namespace daftar::broker::access {

// Answers with the dead-letter configs of which the caller will be the sponsor.
Result<std::vector<std::string>> check_group_alteration(Call& call, const std::string& group,
                                                        const config::Alteration& alteration);
Result<> check_broker_alteration(Call& call, bool for_all_brokers, const config::Alteration& alteration);

}  // namespace daftar::broker::access
