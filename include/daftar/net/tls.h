#pragma once

#include <array>
#include <memory>
#include <string>

#include "daftar/base/guarded.h"
#include "daftar/config/security.h"

struct ssl_ctx_st;
struct ssl_st;

namespace daftar::net {

// A server's certificate, key and TLS settings, as its files now stand. Any thread may call it.
class TlsContext {
 public:
  // Throws std::runtime_error, with one line that names the file and the fault.
  explicit TlsContext(const config::Tls& files);

  // For a new connection. Files that have changed are loaded first; if they are bad, the log says so once and
  // the last good ones stay in use.
  std::shared_ptr<ssl_ctx_st> current();
  // The same for other files, or for the same ones whether or not they seem to have changed.
  void reload(const config::Tls& files);

  // The user that a finished handshake shows: empty if the client sent no certificate. Throws Malformed for a
  // certificate that names nobody.
  std::string user_of(const ssl_st& connection) const;

 private:
  using Stamps = std::array<std::array<std::int64_t, 4>, 3>;
  struct Loaded {
    config::Tls files;
    Stamps stamps{};  // As of the latest attempt.
    std::shared_ptr<ssl_ctx_st> context;
  };

  static Stamps stamps_of(const config::Tls& files);
  static void renew(Loaded& loaded, const config::Tls& files);

  Guarded<Loaded> loaded_;
};

// Why OpenSSL's latest call on this thread failed. It clears the record of that.
std::string take_tls_error();

}  // namespace daftar::net
