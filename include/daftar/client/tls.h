#pragma once

#include <memory>
#include <optional>
#include <string>

struct ssl_ctx_st;
struct ssl_st;

namespace daftar::client {

// PEM files.
struct TlsFiles {
  std::optional<std::string> ca;    // Without it, the system's authorities are trusted.
  std::optional<std::string> cert;  // This client's identity, for mutual TLS.
  std::optional<std::string> key;   // Without it, the key is in `cert`.
};

// Whom a client trusts, and who it is. Any thread may use it. OpenSSL's writes can raise SIGPIPE, so the
// process must ignore that.
class Tls {
 public:
  using Session = std::unique_ptr<ssl_st, void (*)(ssl_st*)>;

  // Throws Error for a file that is of no use.
  explicit Tls(const TlsFiles& files);

  // A session whose handshake fails unless the peer's certificate is for `host`.
  Session open(int descriptor, const std::string& host) const;

  // The cause of this thread's last failure in OpenSSL, which is then forgotten.
  static std::string take_error();

 private:
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

}  // namespace daftar::client
