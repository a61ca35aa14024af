#include "daftar/security/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include "daftar/base/result.h"

namespace daftar::security {
namespace {

const EVP_MD* algorithm(Mechanism hash) {
  return hash == Mechanism::kScramSha512 ? EVP_sha512() : EVP_sha256();
}

// Never null, which OpenSSL would take for no argument rather than an empty one.
const unsigned char* in(ByteView bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.empty() ? "" : bytes.data());
}
unsigned char* out(Bytes& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
int length(ByteView bytes) { return static_cast<int>(bytes.size()); }

}  // namespace

std::size_t digest_size(Mechanism hash) { return hash == Mechanism::kScramSha512 ? 64 : 32; }

Bytes digest(Mechanism hash, ByteView message) {
  Bytes result(digest_size(hash), '\0');
  invariant(EVP_Digest(in(message), message.size(), out(result), nullptr, algorithm(hash), nullptr) == 1,
            "OpenSSL has SHA-2");
  return result;
}

Bytes hmac(Mechanism hash, ByteView key, ByteView message) {
  Bytes result(digest_size(hash), '\0');
  const void* made =
      HMAC(algorithm(hash), in(key), length(key), in(message), message.size(), out(result), nullptr);
  invariant(made != nullptr, "OpenSSL has HMAC");
  return result;
}

Bytes salt_password(Mechanism hash, ByteView password, ByteView salt, std::int32_t iterations) {
  Bytes result(digest_size(hash), '\0');
  const int made = PKCS5_PBKDF2_HMAC(reinterpret_cast<const char*>(in(password)), length(password), in(salt),
                                     length(salt), iterations, algorithm(hash), length(result), out(result));
  invariant(made == 1, "OpenSSL has PBKDF2");
  return result;
}

Bytes random_bytes(std::size_t count) {
  Bytes result(count, '\0');
  invariant(RAND_bytes(out(result), length(result)) == 1, "OpenSSL has a source of randomness");
  return result;
}

bool same_secret(ByteView left, ByteView right) {
  return left.size() == right.size() && CRYPTO_memcmp(in(left), in(right), left.size()) == 0;
}

std::string to_base64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(static_cast<std::size_t>(EVP_EncodeBlock(out(text), in(bytes), length(bytes))));
  return text;
}

std::optional<Bytes> from_base64(std::string_view text) {
  Bytes bytes(text.size(), '\0');
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  const int size = EVP_DecodeBlock(out(bytes), in(text), length(text)) - padding;
  if (size < 0) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size));
  return to_base64(bytes) == text ? std::optional{std::move(bytes)} : std::nullopt;
}

}  // namespace daftar::security
