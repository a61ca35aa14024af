#pragma once

#include <cstdint>
#include <optional>

#include "daftar/base/bytes.h"
#include "daftar/base/mechanism.h"

// OpenSSL's primitives, over plain bytes. `hash` names one by its kind of SCRAM. The first call starts
// OpenSSL, which a broker without logins never pays for. Any thread may call them.
namespace daftar::security {

Bytes digest(Mechanism hash, ByteView message);
Bytes hmac(Mechanism hash, ByteView key, ByteView message);
// PBKDF2, which takes milliseconds by design: keep it off the event loops.
Bytes salt_password(Mechanism hash, ByteView password, ByteView salt, std::int32_t iterations);
std::size_t digest_size(Mechanism hash);

Bytes random_bytes(std::size_t count);

// In a time that does not depend on where they differ.
bool same_secret(ByteView left, ByteView right);

std::string to_base64(ByteView bytes);
// Nothing unless it is just what `to_base64` would write.
std::optional<Bytes> from_base64(std::string_view text);

}  // namespace daftar::security
