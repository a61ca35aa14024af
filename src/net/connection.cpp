#include "connection.h"

#include <boost/asio/steady_timer.hpp>
#include <boost/container/static_vector.hpp>
#include <utility>

#include "daftar/base/log.h"
#include "daftar/broker/conversation.h"
#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/net/frame_reader.h"

namespace daftar::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

// No request is begun while this much awaits the client, so a slow reader holds one reply and little more.
constexpr std::size_t kMostUnsent = 64 * kKiB;
constexpr std::size_t kPartsPerSend = 64;

// Replies on their way out. Those queued while others are being sent share the next send.
class Outbox {
 public:
  void add(Frame frame) {
    unsent_ += frame.size();
    if (queued_.bytes.empty()) {
      queued_ = std::move(frame);
      return;
    }
    for (Frame::Splice& splice : frame.splices) {
      queued_.splices.push_back({queued_.bytes.size() + splice.at, std::move(splice.slice)});
    }
    queued_.bytes += frame.bytes;
  }

  std::size_t unsent() const { return unsent_; }

  auto next_buffers() {
    if (parts_.empty()) {
      sending_ = std::exchange(queued_, {});
      sending_.append_parts_to(parts_);
    }
    boost::container::static_vector<asio::const_buffer, kPartsPerSend> buffers;
    for (std::size_t i = done_; i < parts_.size() && buffers.size() < kPartsPerSend; ++i) {
      buffers.emplace_back(parts_[i].data(), parts_[i].size());
    }
    return buffers;
  }

  void sent(std::size_t count) {
    unsent_ -= count;
    for (; done_ < parts_.size() && parts_[done_].size() <= count; ++done_) count -= parts_[done_].size();
    if (done_ < parts_.size()) return parts_[done_].remove_prefix(count);
    parts_.clear();
    done_ = 0;
    sending_ = {};
  }

 private:
  Frame queued_;
  Frame sending_;
  std::vector<ByteView> parts_;  // Of `sending_`.
  std::size_t done_ = 0;
  std::size_t unsent_ = 0;
};

// Moves bytes between a socket and a conversation. Its pending operations keep it alive; the idle timer is
// always one of them.
class Connection final : public broker::Transport, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, broker::Peer peer, broker::Services& services,
             std::shared_ptr<ConnectionCensus> census)
      : socket_(std::move(socket)),
        idle_timer_(socket_.get_executor()),
        services_(services),
        census_(std::move(census)),
        name_(config::to_string({peer.address, peer.port})),
        inbox_(static_cast<std::size_t>(services.catalog.broker_config()->socket_request_max_bytes)),
        conversation_(std::make_shared<broker::Conversation>(services, std::move(peer), *this)) {}

  ~Connection() override { --census_->open; }

  void start() {
    close_when_idle();
    resume();
  }

  void send(Frame frame) override { outbox_.add(std::move(frame)); }

  void resume() override {
    if (!conversation_) return;
    try {
      do {
        flush();
      } while (conversation_ && offer_requests());
      if (conversation_) read_or_finish();
    } catch (const Malformed& fault) {
      logging::warn("closing the connection from {}: {}", name_, fault.what());
      meters::count(meters::Event::kBadRequest);
      flush();
      close();
    }
  }

 private:
  // Whether any was taken.
  bool offer_requests() {
    bool taken = false;
    while (outbox_.unsent() < kMostUnsent && !census_->draining) {
      const std::optional<ByteView> request = inbox_.front();
      if (!request || !conversation_->offer(*request)) break;
      inbox_.pop();
      taken = true;
    }
    return taken;
  }

  void read_or_finish() {
    if (ended_) {
      // What a client sent before it hung up is still stored, and answered in case it is listening.
      const bool parked = !conversation_->idle() && !conversation_->awaits_disk();
      if (parked || (conversation_->idle() && outbox_.unsent() == 0 && !inbox_.front())) close();
      return;
    }
    if (reading_) return;
    const std::span<char> space = inbox_.space();
    if (space.empty()) return;
    reading_ = true;
    socket_.async_read_some(asio::buffer(space.data(), space.size()),
                            [self = shared_from_this()](const error_code& error, std::size_t count) {
                              self->reading_ = false;
                              self->active_ = true;
                              self->ended_ = error.failed();
                              self->inbox_.received(count);
                              self->resume();
                            });
  }

  void flush() {
    while (outbox_.unsent() > 0 && !blocked_) {
      error_code error;
      const auto buffers = outbox_.next_buffers();
      const std::size_t count = buffers.size() == 1 ? socket_.write_some(buffers.front(), error)
                                                    : socket_.write_some(buffers, error);
      if (error == asio::error::would_block) return await_room();
      // A client that has gone may have left requests that are still to be stored, so only replies are
      // dropped.
      outbox_.sent(error ? asio::buffer_size(buffers) : count);
      active_ = true;
    }
  }

  void await_room() {
    blocked_ = true;
    socket_.async_wait(Socket::wait_write, [self = shared_from_this()](const error_code&) {
      self->blocked_ = false;
      self->resume();
    });
  }

  // It closes after between one and one and a quarter times the limit, which spares each request a clock.
  void close_when_idle() {
    constexpr int kChecks = 4;
    const Millis limit = services_.catalog.broker_config()->connections_max_idle;
    idle_timer_.expires_after(limit.count() < 0
                                  ? std::chrono::hours{24}
                                  : std::clamp<Millis>(limit / kChecks, Millis{1}, std::chrono::years{1}));
    idle_timer_.async_wait([self = shared_from_this(), limited = limit.count() >= 0](const error_code&) {
      if (!self->conversation_) return;
      const bool busy = std::exchange(self->active_, false) || !self->conversation_->idle() || !limited;
      self->idle_checks_ = busy ? 0 : self->idle_checks_ + 1;
      if (self->idle_checks_ < kChecks) return self->close_when_idle();
      logging::debug("closing the idle connection from {}", self->name_);
      self->close();
    });
  }

  void close() {
    conversation_.reset();
    idle_timer_.cancel();
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  Socket socket_;
  asio::steady_timer idle_timer_;
  broker::Services& services_;
  std::shared_ptr<ConnectionCensus> census_;
  std::string name_;
  FrameReader inbox_;
  Outbox outbox_;
  std::shared_ptr<broker::Conversation> conversation_;  // Null once closed.
  bool reading_ = false;
  bool blocked_ = false;
  bool ended_ = false;
  bool active_ = false;
  int idle_checks_ = 0;
};

}  // namespace

void serve_connection(Socket socket, broker::Peer peer, broker::Services& services,
                      std::shared_ptr<ConnectionCensus> census) {
  std::make_shared<Connection>(std::move(socket), std::move(peer), services, std::move(census))->start();
}

}  // namespace daftar::net
