#pragma once

#include "daftar/client/connection.h"

namespace daftar::client {

// Logs in with SASL, and answers with how long that holds, or zero for ever. Throws Refused if it fails.
Millis authenticate(Connection& connection, const Login& login);

}  // namespace daftar::client
