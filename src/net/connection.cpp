#include "connection.h"

#include <netinet/tcp.h>

#include <boost/asio/steady_timer.hpp>
#include <boost/container/static_vector.hpp>
#include <utility>

#include "daftar/base/log.h"
#include "daftar/base/log_limit.h"
#include "daftar/broker/conversation.h"
#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/security/security.h"
#include "daftar/storage/store.h"
#include "inbox.h"
#include "outbox.h"
#include "stall_watch.h"

namespace daftar::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

// No request is begun while this much awaits the client, so a slow reader holds one reply and little more.
constexpr std::size_t kMostUnsent = 64 * kKiB;
constexpr std::size_t kMostSealed = 2 * kMiB;  // Replies are sealed in much smaller pieces.
// Until a client has shown that it reads, the kernel takes no more than this for it. It would take megabytes.
constexpr int kUnsentOnTrial = 128 * 1024;
constexpr std::size_t kPartsPerSend = 64;

// Moves bytes between a socket and a conversation, through TLS if there is any. Its pending operations keep
// it alive; the timer is always one of them.
class Connection final : public broker::Transport, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Arrival arrival, broker::Services& services)
      : socket_(std::move(arrival.socket)),
        tls_(std::move(arrival.tls)),
        timer_(socket_.get_executor(), arrival.deadline),
        services_(services),
        census_(std::move(arrival.seat)),
        name_(config::to_string({arrival.peer.address, arrival.peer.port})),
        loop_(*arrival.peer.loop),
        conversation_(std::make_shared<broker::Conversation>(services, std::move(arrival.peer), *this)) {}

  void start() {
    limit_unsent_in_kernel(kUnsentOnTrial);
    inbox_.on_memory([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->resume();
    });
    conversation_->awaits_login() ? await_login() : welcome();
    resume();
  }

  void send(Frame frame) override {
    outbox_.add(std::move(frame));
    count_replies();
  }

  void resume() override {
    if (!conversation_) return;
    try {
      if (!welcomed_ && !conversation_->awaits_login()) welcome();
      do {
        while (decrypt() && !inbox_.front()) continue;
        flush();
      } while (offer_requests() || (tls_ && tls_->has_input() && !inbox_.front() && !inbox_.starved()));
      conversation_->over() ? close() : read_or_finish();
      watch_for_stalls();
    } catch (const Malformed& fault) {
      meters::count(meters::Event::kBadRequest);
      turn_out(fault.what());
    }
  }

 private:
  void await_login() {
    inbox_.set_limit({static_cast<std::size_t>(services_.catalog.broker_config()->sasl_max_receive_bytes),
                      "sasl.server.max.receive.size"});
    timer_.async_wait([self = shared_from_this()](const error_code&) {
      if (!self->conversation_ || self->welcomed_) return;
      self->turn_out("it did not log in within daftar.handshake.timeout.ms");
    });
  }

  void welcome() {
    welcomed_ = true;
    inbox_.set_limit({static_cast<std::size_t>(services_.catalog.broker_config()->socket_request_max_bytes)});
    close_when_idle();
  }

  // Whether anything came of it.
  bool decrypt() {
    if (!tls_ || !tls_->has_input()) return false;
    const std::size_t count = tls_->open(inbox_space());
    inbox_.received(count);
    if (tls_->sealed().size() > kMostSealed)
      throw Malformed("it provokes TLS alerts, and does not read them");
    return count > 0;
  }

  bool parked() const { return !conversation_->idle() && !conversation_->awaits_disk(); }

  // A request gets no memory while it could only wait behind the client's earlier ones.
  std::span<char> inbox_space() { return inbox_.space(!parked() && unsent() < kMostUnsent); }

  // Zero lifts it.
  void limit_unsent_in_kernel(int bytes) {
    setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof bytes);
  }

  void count_replies() {
    const std::size_t memory = outbox_.memory();
    reply_memory_.set(memory > MemoryBudget::kSmallReply ? memory : 0);
    if (reply_memory_.bytes() == 0) reading_replies_.excuse();
  }

  void watch_for_stalls() {
    if (inbox_.leased() == 0) sending_requests_.excuse();
    if (!conversation_ || inbox_.leased() + reply_memory_.bytes() == 0 || std::exchange(watching_, true))
      return;
    loop_.post_after(StallWatch::kInterval, [weak = weak_from_this()] {
      if (const auto self = weak.lock(); self && self->conversation_) self->check_for_stall();
    });
  }

  // Being slow costs a client its connection only while others need the memory that it holds.
  void check_for_stall() {
    watching_ = false;
    error_code ignored;
    const bool our_turn = reading_ ? socket_.available(ignored) > 0
                                   : conversation_->awaits_disk() || services_.store.congested();
    if (our_turn) sending_requests_.excuse();
    if (sending_requests_.stalled(inbox_.leased()) && inbox_.in_the_way())
      return evict("its request has stalled");
    if (reading_replies_.stalled(reply_memory_.bytes()) && reply_memory_.in_the_way())
      return evict("it is not reading its replies");
    watch_for_stalls();
  }

  void evict(std::string_view why) {
    static logging::Limit limit;
    if (limit.admits(services_.environment.clock.now()))
      logging::warn("closing the connection from {}: {}, and daftar.memory.bytes is used up", name_, why);
    // A reset frees what the kernel holds for it too.
    error_code ignored;
    std::ignore = socket_.set_option(Socket::linger{true, 0}, ignored);
    close();
  }

  std::size_t unsent() const { return outbox_.unsent() + (tls_ ? tls_->sealed().size() : 0); }

  // Whether any was taken.
  bool offer_requests() {
    bool taken = false;
    while (unsent() < kMostUnsent && !census_->draining) {
      const std::optional<ByteView> request = inbox_.front();
      if (!request || !conversation_->offer(*request)) break;
      inbox_.pop();
      taken = true;
    }
    return taken;
  }

  void read_or_finish() {
    if (ended_ || (tls_ && tls_->ended())) {
      // What a client sent before it hung up is still stored, and answered in case it is listening.
      if (parked() || (conversation_->idle() && unsent() == 0 && !inbox_.front())) close();
      return;
    }
    if (reading_ || (tls_ && tls_->has_input())) return;
    std::span<char> space = inbox_space();
    if (space.empty()) return;
    if (tls_) space = tls_->space(space.size());
    reading_ = true;
    socket_.async_read_some(asio::buffer(space.data(), space.size()),
                            [self = shared_from_this()](const error_code& error, std::size_t count) {
                              self->reading_ = false;
                              self->active_ = true;
                              self->sending_requests_.moved(count);
                              self->ended_ = error.failed();
                              self->tls_ ? self->tls_->received(count) : self->inbox_.received(count);
                              self->resume();
                            });
  }

  void flush() {
    while (unsent() > 0 && !blocked_) {
      if (!tls_) {
        outbox_.sent(write(outbox_.next_parts()));
        continue;
      }
      if (tls_->sealed().empty()) outbox_.sent(tls_->seal(outbox_.next_parts()));
      const ByteView sealed = tls_->sealed();
      tls_->sent(write({&sealed, 1}));
    }
    count_replies();
  }

  // Answers with the number of bytes that it is done with.
  std::size_t write(std::span<const ByteView> parts) {
    boost::container::static_vector<asio::const_buffer, kPartsPerSend> buffers;
    for (const ByteView part : parts.first(std::min(parts.size(), kPartsPerSend))) {
      buffers.emplace_back(part.data(), part.size());
    }
    error_code error;
    const std::size_t count =
        buffers.size() == 1 ? socket_.write_some(buffers.front(), error) : socket_.write_some(buffers, error);
    if (error == asio::error::would_block) {
      await_room();
      return 0;
    }
    active_ = true;
    reading_replies_.moved(count);
    // A client that has gone may have left requests that are still to be stored, so only replies are dropped.
    return error ? asio::buffer_size(buffers) : count;
  }

  void await_room() {
    blocked_ = true;
    socket_.async_wait(Socket::wait_write, [self = shared_from_this()](const error_code&) {
      self->blocked_ = false;
      self->resume();
      if (self->conversation_ && !self->blocked_ && std::exchange(self->on_trial_, false))
        self->limit_unsent_in_kernel(0);
    });
  }

  // It closes after between one and one and a quarter times the limit, which spares each request a clock.
  void close_when_idle() {
    constexpr int kChecks = 4;
    const Millis limit = services_.catalog.broker_config()->connections_max_idle;
    timer_.expires_after(limit.count() < 0
                             ? std::chrono::hours{24}
                             : std::clamp<Millis>(limit / kChecks, Millis{1}, std::chrono::years{1}));
    timer_.async_wait([self = shared_from_this(), limited = limit.count() >= 0](const error_code&) {
      if (!self->conversation_) return;
      const bool busy = std::exchange(self->active_, false) || !self->conversation_->idle() || !limited ||
                        self->conversation_->holds_jobs();
      self->idle_checks_ = busy ? 0 : self->idle_checks_ + 1;
      if (self->idle_checks_ < kChecks) return self->close_when_idle();
      logging::debug("closing the idle connection from {}", self->name_);
      self->close();
    });
  }

  void turn_out(std::string_view why) {
    if (welcomed_ || services_.security.logins().strangers().admits(services_.environment.clock.now()))
      logging::warn("closing the connection from {}: {}", name_, why);
    close();
  }

  // What the socket takes at once is still sent.
  void close() {
    conversation_.reset();
    flush();
    if (tls_ && unsent() == 0) {
      tls_->say_goodbye();
      flush();
    }
    timer_.cancel();
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  Socket socket_;
  std::unique_ptr<TlsSession> tls_;  // Null for plaintext.
  asio::steady_timer timer_;
  broker::Services& services_;
  Census::Seat census_;
  std::string name_;
  Executor& loop_;
  Inbox inbox_{services_.memory, loop_};
  Outbox outbox_;
  MemoryLease reply_memory_{services_.memory.replies};
  StallWatch sending_requests_;
  StallWatch reading_replies_;
  std::shared_ptr<broker::Conversation> conversation_;  // Null once closed.
  bool welcomed_ = false;                               // It has logged in, or need not.
  bool on_trial_ = true;
  bool watching_ = false;
  bool reading_ = false;
  bool blocked_ = false;
  bool ended_ = false;
  bool active_ = false;
  int idle_checks_ = 0;
};

}  // namespace

void serve_connection(Arrival arrival, broker::Services& services) {
  std::make_shared<Connection>(std::move(arrival), services)->start();
}

}  // namespace daftar::net
