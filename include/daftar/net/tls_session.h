#pragma once

#include <memory>
#include <span>

#include "daftar/base/buffer.h"
#include "daftar/net/tls.h"

struct bio_st;

namespace daftar::net {

// The server's end of one TLS connection, as bytes in and bytes out. It has no socket: many records arrive
// with one read and leave with one write. Idle, it holds one block. One thread at a time.
class TlsSession {
 public:
  explicit TlsSession(ssl_ctx_st& context);
  ~TlsSession();
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;

  // Where the client's next bytes should go, with room for about `wanted`. Only when it has no input.
  std::span<char> space(std::size_t wanted);
  void received(std::size_t count);
  bool has_input() const;

  // These two take what input they can, and throw Malformed if the client must go; an alert may then wait in
  // `sealed`.
  //
  // Whether the handshake is finished.
  bool shake_hands();
  // Answers with the number of bytes that it decrypted.
  std::size_t open(std::span<char> into);
  // The client has said that it will send no more.
  bool ended() const;

  // Encrypts the first bytes of these parts, as many as make one good write, and answers with their number.
  std::size_t seal(std::span<const ByteView> parts);
  void say_goodbye();
  // What waits to be sent.
  ByteView sealed() const { return out_.held(); }
  void sent(std::size_t count);

  const ssl_st& native() const { return *ssl_; }

 private:
  struct Queue {
    Buffer buffer;
    std::size_t begin = 0;
    std::size_t end = 0;

    ByteView held() const { return {buffer.data() + begin, end - begin}; }
    void reserve(std::size_t more);
  };

  static int give(bio_st* bio, char* into, std::size_t size, std::size_t* given);
  static int take(bio_st* bio, const char* from, std::size_t size, std::size_t* taken);
  void write(ByteView plain);
  void check(int result) const;

  Queue in_;
  Queue out_;
  std::size_t last_read_ = 0;
  ssl_st* ssl_;
};

}  // namespace daftar::net
