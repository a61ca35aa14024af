#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"
#include "daftar/protocol/fetch.h"
#include "daftar/security/access.h"

namespace daftar::broker {

// The partitions that a consumer is fetching, for one request or for a whole fetch session. It watches their
// logs, so that a fetch looks only at those with news, however many are quiet.
//
// One thread at a time, apart from `wake`, which the journal's writer calls.
class FetchSet final : private storage::Watcher {
 public:
  // A topic as the client names it: by id or by name, with the other empty.
  using TopicName = std::pair<TopicId, std::string>;

  struct Entry {
    const TopicName* topic = nullptr;  // Shared by its partitions, since a name may be long.
    protocol::FetchRequest::Partition asked;
    std::shared_ptr<partition::Partition> partition;  // Null while there is none that it may read.
    ErrorCode missing = ErrorCode::kNone;             // Why not.
    std::optional<partition::Watermarks> reported;    // As the client last saw them.
    std::uint64_t counted_bytes = 0;                  // `Watermarks::bytes` as of the latest look.
    bool withheld = false;                            // An open transaction then hid some records.
    bool candidate = false;
    bool watched = false;
    bool forgotten = false;
  };

  // `on_news` is posted to `loop` when a watched log changes after `await_news`.
  FetchSet(Executor& loop, Task on_news) : loop_(loop), on_news_(std::move(on_news)) {}
  ~FetchSet() override;

  // Adds and updates the request's partitions, which become candidates, and drops those that it forgets.
  void update(const protocol::FetchRequest& request, bool by_id, const partition::Topics& topics,
              security::Access& access);
  // If rights have changed since the set was last bound, binds all of it anew, as candidates, and says so.
  bool review(const partition::Topics& topics, security::Access& access);
  std::size_t size() const { return entries_.size() - free_places_.size(); }

  // Those that may have something to say, in the order in which they should get room in a reply.
  const std::vector<std::size_t>& candidates() const { return candidates_; }
  Entry& operator[](std::size_t place) { return entries_[place]; }
  // After a reply: only these remain candidates.
  void keep_candidates(std::vector<std::size_t> kept);

  // Starts to watch the candidates' logs. One that changed since it was last looked at counts as news.
  void watch();
  // Makes candidates of those with news, and returns them.
  std::vector<std::size_t> take_news();
  void await_news();

 private:
  void wake(std::size_t place) override;
  void forget(const protocol::FetchRequest& request);
  void nominate(std::size_t place);
  void bind_candidates(const partition::Topics& topics, security::Access& access);
  void bind(Entry& entry, const partition::TopicPtr& topic, ErrorCode if_none);
  void unwatch(Entry& entry);

  Executor& loop_;
  const Task on_news_;
  std::vector<Entry> entries_;
  std::vector<std::size_t> free_places_;
  std::map<TopicName, std::map<std::int32_t, std::size_t>> places_;
  std::vector<std::size_t> candidates_;
  bool by_id_ = false;
  std::uint64_t generation_ = 0;  // Of the rights by which every entry is bound.

  std::mutex news_mutex_;
  std::vector<std::size_t> news_;
  std::vector<bool> has_news_;  // By place.
  bool awaited_ = false;
};

}  // namespace daftar::broker
