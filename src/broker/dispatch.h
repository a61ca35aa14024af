#pragma once

#include <span>

#include "daftar/broker/conversation.h"
#include "daftar/protocol/codec.h"

namespace daftar::broker {

// Decodes the rest of a request, runs its handler and sees that the conversation gets the reply. Throws
// Malformed if the API or version is not served.
void dispatch(Conversation& conversation, Call& call, const protocol::RequestHeader& header,
              ByteReader& body);

// Exactly what `dispatch` serves, by ascending key.
std::span<const protocol::ApiSpec> served_apis();

}  // namespace daftar::broker
