#include <limits>
#include <utility>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "fetch_reply.h"
#include "record_handlers.h"

namespace daftar::broker {

using protocol::FetchRequest;
using protocol::FetchResponse;

// A connection's fetch in progress, of which there is at most one, and its fetch session. A session belongs
// to its connection and ends with it, so sessions need no cache, lock or eviction.
//
// It runs on the connection's loop, except that a read which waits for the disk is finished on a worker.
class Fetcher : public std::enable_shared_from_this<Fetcher> {
 public:
  Fetcher(Services& services, const Peer& peer)
      : services_(services), loop_(*peer.loop), access_(peer.access) {}

  void start(const FetchRequest& request, std::int16_t version, Reply<FetchResponse> reply) {
    const bool by_id = version >= FetchRequest::kTopicIdsFrom;
    const bool incremental = request.session_epoch != kOpensSession && request.session_epoch != kNoSession;
    if (const ErrorCode error = incremental ? resume_session(request, by_id) : begin(request, by_id);
        error != ErrorCode::kNone) {
      return reply({.error = error}, {});
    }
    set_->update(request, by_id, services_.topics, *access_);
    // A session with no partitions is of no use, and one with too many would hold memory without end.
    const auto config = services_.catalog.broker_config();
    if (in_session() && (set_->size() == 0 || std::cmp_greater(set_->size(), config->max_partitions)))
      session_ = {};

    const auto max_bytes = std::clamp<std::int64_t>(request.max_bytes, 0, config->fetch_max_bytes);
    terms_ = {version,
              partition::Isolation{request.isolation_level == protocol::IsolationLevel::kReadCommitted},
              static_cast<std::size_t>(max_bytes), incremental};
    min_bytes_ =
        static_cast<std::size_t>(std::clamp<std::int64_t>(request.min_bytes, 0, config->fetch_max_bytes));
    deadline_ = services_.environment.clock.now() + Millis{set_->size() == 0 ? 0 : request.max_wait_ms};
    reply_ = std::move(reply);
    look();
  }

 private:
  static constexpr std::int32_t kOpensSession = 0;
  static constexpr std::int32_t kNoSession = -1;
  static constexpr Millis kLongestTimer{30'000};  // One cannot be cancelled, so none may outlast us by much.

  struct Session {
    std::int32_t id = 0;
    std::int32_t next_epoch = 0;
    bool by_id = false;
    std::shared_ptr<FetchSet> set;
  };

  bool in_session() const { return set_ == session_.set; }

  ErrorCode begin(const FetchRequest& request, bool by_id) {
    set_ = std::make_shared<FetchSet>(loop_, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->on_news();
    });
    if (request.session_id == session_.id) session_ = {};
    if (request.session_epoch == kOpensSession) {
      constexpr std::uint64_t kIds = std::numeric_limits<std::int32_t>::max();
      session_ = {static_cast<std::int32_t>(services_.environment.random.next() % kIds + 1), 1, by_id, set_};
    }
    return ErrorCode::kNone;
  }

  ErrorCode resume_session(const FetchRequest& request, bool by_id) {
    if (!session_.set || request.session_id != session_.id) return ErrorCode::kFetchSessionIdNotFound;
    if (request.session_epoch != session_.next_epoch) return ErrorCode::kInvalidFetchSessionEpoch;
    if (by_id != session_.by_id) return ErrorCode::kFetchSessionTopicIdError;
    session_.next_epoch = session_.next_epoch % std::numeric_limits<std::int32_t>::max() + 1;
    set_ = session_.set;
    return ErrorCode::kNone;
  }

  std::size_t memory_wanted() const {
    std::size_t asked = 0;
    for (const std::size_t place : set_->candidates())
      asked += static_cast<std::size_t>(std::max((*set_)[place].asked.partition_max_bytes, 0));
    return std::clamp(std::min(asked, terms_.max_bytes), MemoryBudget::kLeastFetch,
                      services_.memory.fetch_portion());
  }

  // With no memory to be had, it still looks whether all that there is makes a small reply.
  FetchTerms affordable_terms() {
    FetchTerms terms = terms_;
    terms.at_least_one = funded_ = memory_.take(memory_wanted());
    terms.max_bytes = std::min(terms.max_bytes, funded_ ? memory_.bytes() : MemoryBudget::kSmallReply);
    return terms;
  }

  // The deadline does not end this wait, since a client that lost its place each time would never be served.
  void await_memory() {
    draft_.reset();
    memory_.await(memory_wanted(), loop_, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->look();
    });
  }

  void look() {
    parked_ = false;
    draft_.emplace(affordable_terms());
    if (draft_->fill(*set_, storage::Wait::kNo)) return reply_or_park();
    services_.environment.workers.post([self = shared_from_this()] {
      self->draft_->fill(*self->set_, storage::Wait::kForDisk);
      self->loop_.post([self] { self->reply_or_park(); });
    });
  }

  void reply_or_park() {
    if (set_->review(services_.topics, *access_)) return look();
    if (!funded_ && draft_->urgent()) return await_memory();
    available_ = draft_->bytes();
    const bool ready =
        draft_->urgent() || available_ >= min_bytes_ || services_.environment.clock.now() >= deadline_;
    if (!ready || in_session()) set_->watch();
    if (!ready) {
      draft_.reset();
      memory_.set(0);
      parked_ = true;
      set_->await_news();
      return set_timer();
    }
    FetchResponse response = std::move(*draft_).finish(*set_);
    response.session_id = in_session() ? session_.id : 0;
    draft_.reset();
    set_.reset();
    std::exchange(reply_, {})(std::move(response), {});
    memory_.set(0);  // The conversation counts it now.
  }

  // Counts what has arrived without reading it, so that a large minimum costs one read and not one a batch.
  void on_news() {
    if (!parked_) return;
    bool worth_a_look = false;
    for (const std::size_t place : set_->take_news()) {
      FetchSet::Entry& entry = (*set_)[place];
      const auto marks = entry.partition ? entry.partition->watermarks() : partition::Watermarks{};
      worth_a_look = worth_a_look || !marks || marks->start > entry.asked.fetch_offset;
      if (!marks) continue;
      available_ += marks->bytes - std::exchange(entry.counted_bytes, marks->bytes);
      // The end of a transaction may show records that arrived before this fetch, and were never counted.
      worth_a_look = worth_a_look || (entry.withheld && marks->stable > entry.asked.fetch_offset);
    }
    if (worth_a_look || available_ >= min_bytes_) return look();
    set_->await_news();
  }

  // A busy consumer parks thousands of times within one timeout, so a timer that is running is left to run.
  void set_timer() {
    if (timer_ && *timer_ <= deadline_) return;
    const Instant now = services_.environment.clock.now();
    timer_ = std::min(deadline_, now + kLongestTimer);
    loop_.post_after(*timer_ - now, [weak = weak_from_this(), due = *timer_] {
      const auto self = weak.lock();
      if (!self || self->timer_ != due) return;
      self->timer_.reset();
      if (!self->parked_) return;
      if (self->deadline_ > due) return self->set_timer();
      self->set_->take_news();
      self->look();
    });
  }

  Services& services_;
  Executor& loop_;
  std::shared_ptr<security::Access> access_;
  Session session_;
  std::optional<Instant> timer_;

  // The fetch in progress.
  std::shared_ptr<FetchSet> set_;
  Reply<FetchResponse> reply_;
  FetchTerms terms_;
  std::size_t min_bytes_ = 0;
  std::size_t available_ = 0;
  Instant deadline_{};
  std::optional<FetchReply> draft_;
  MemoryLease memory_{services_.memory.replies};
  bool funded_ = false;
  bool parked_ = false;
};

void handle(Call& call, const FetchRequest& request, Reply<FetchResponse> reply) {
  if (!call.peer.fetcher) call.peer.fetcher = std::make_shared<Fetcher>(call.services, call.peer);
  call.peer.fetcher->start(request, call.version, std::move(reply));
}

}  // namespace daftar::broker
