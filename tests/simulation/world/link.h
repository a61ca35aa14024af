#pragma once

#include <memory>
#include <optional>

#include "daftar/protocol/codec.h"
#include "world/world.h"

namespace daftar::sim {

// A client's way to the broker, over a network that loses requests and replies. After it has told the client
// of a broken connection it makes another.
class Link {
 public:
  // A client that gives up on a slow request may send it again, and go on, before the first one arrives.
  enum class Patience { kWaits, kGivesUp };

  // Awaiting it gives the reply, or nothing if the connection broke.
  template <class Request>
  struct Reply : std::suspend_always {
    void await_suspend(std::coroutine_handle<> story) const { link.wake_for_reply(story); }
    std::optional<typename Request::Response> await_resume() const {
      const std::optional<Slice> reply = link.take_reply();
      if (!reply) return std::nullopt;
      ByteReader in{reply->bytes};
      return protocol::decode_response<Request>(in, version, reply->owner);
    }

    Link& link;
    std::int16_t version;
  };

  explicit Link(World& world, Patience patience = Patience::kWaits);
  Link(const Link&) = delete;
  ~Link();

  // Sends at once. Replies must be awaited in order, and none after one that was lost.
  template <class Request>
  Reply<Request> ask(const Request& request, std::int16_t version = Request::kSpec.versions.max) {
    send(protocol::encode_request(request, version, 0, "sim"), Request::kSpec.name);
    return {{}, *this, version};
  }

  // Asks until there is a reply. The request must outlive the story.
  template <class Request>
  Story<typename Request::Response> insist(const Request& request,
                                           std::int16_t version = Request::kSpec.versions.max) {
    for (;;) {
      auto reply = co_await ask(request, version);
      if (reply) co_return std::move(*reply);
    }
  }

  // How many requests have gone unanswered, and so may or may not have had their effect.
  int losses() const { return losses_; }
  World& world() const { return world_; }
  bool is_connected() const;
  void hang_up();

 private:
  void send(const Frame& request, std::string_view name);
  void wake_for_reply(std::coroutine_handle<> story);
  std::optional<Slice> take_reply();

  World& world_;
  Patience patience_;
  int loop_;  // Always the same, so that the broker sees the end of one connection before the next.
  std::shared_ptr<Connection> connection_;
  int losses_ = 0;
};

}  // namespace daftar::sim
