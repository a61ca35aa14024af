#include "fetch_set.h"

#include <utility>

namespace daftar::broker {

FetchSet::~FetchSet() {
  for (Entry& entry : entries_) unwatch(entry);
}

void FetchSet::unwatch(Entry& entry) {
  if (std::exchange(entry.watched, false)) entry.partition->log()->unwatch(*this);
}

void FetchSet::bind(Entry& entry, const partition::TopicPtr& topic, ErrorCode if_none) {
  const std::int32_t index = entry.asked.partition;
  const partition::Partition* current = topic ? topic->find(index) : nullptr;
  if (current != entry.partition.get()) {
    unwatch(entry);
    entry.partition = current != nullptr ? topic->partitions[static_cast<std::size_t>(index)] : nullptr;
  }
  entry.missing = topic ? ErrorCode::kUnknownTopicOrPartition : if_none;
}

void FetchSet::forget(const protocol::FetchRequest& request) {
  for (const auto& named : request.forgotten_topics_data) {
    const auto topic = places_.find({named.topic_id, named.topic});
    if (topic == places_.end()) continue;
    for (const std::int32_t index : named.partitions) {
      const auto found = topic->second.extract(index);
      if (!found) continue;
      unwatch(entries_[found.mapped()]);
      entries_[found.mapped()] = {.forgotten = true};
      free_places_.push_back(found.mapped());
    }
    if (topic->second.empty()) places_.erase(topic);
  }
  std::erase_if(candidates_, [this](std::size_t place) { return entries_[place].forgotten; });
}

void FetchSet::update(const protocol::FetchRequest& request, bool by_id, const partition::Topics& topics,
                      security::Access& access) {
  const bool is_new = entries_.empty();
  by_id_ = by_id;
  for (const auto& named : request.topics) {
    if (named.partitions.empty()) continue;
    auto& [name, places] = *places_.try_emplace({named.topic_id, named.topic}).first;
    for (const auto& asked : named.partitions) {
      const std::size_t unused = free_places_.empty() ? entries_.size() : free_places_.back();
      const auto [found, added] = places.try_emplace(asked.partition, unused);
      if (added) {
        if (unused == entries_.size()) {
          entries_.emplace_back();
        } else {
          free_places_.pop_back();
        }
        entries_[unused] = {.topic = &name};
      }
      entries_[found->second].asked = asked;
      nominate(found->second);
    }
  }
  if (!is_new) forget(request);  // A full fetch is answered in full.
  take_news();
  if (!review(topics, access)) bind_candidates(topics, access);
}

bool FetchSet::review(const partition::Topics& topics, security::Access& access) {
  const std::uint64_t generation = access.generation();
  if (std::exchange(generation_, generation) == generation) return false;
  for (std::size_t place = 0; place < entries_.size(); ++place) nominate(place);
  bind_candidates(topics, access);
  return true;
}

// A name may have come to mean another topic, or a missing one may have been made.
void FetchSet::bind_candidates(const partition::Topics& topics, security::Access& access) {
  const TopicName* name = nullptr;
  partition::TopicPtr topic;
  ErrorCode if_none{};
  for (const std::size_t place : candidates_) {
    Entry& entry = entries_[place];
    if (std::exchange(name, entry.topic) != entry.topic) {
      topic = by_id_ ? topics.find(name->first) : topics.find(name->second);
      if_none = by_id_ ? ErrorCode::kUnknownTopicId : ErrorCode::kUnknownTopicOrPartition;
      if ((topic || !by_id_) &&
          !access.grants(acl::Operation::kRead, acl::topic(topic ? topic->name : name->second))) {
        topic = nullptr;
        if_none = ErrorCode::kTopicAuthorizationFailed;
      }
    }
    bind(entry, topic, if_none);
  }
}

void FetchSet::nominate(std::size_t place) {
  Entry& entry = entries_[place];
  if (!entry.forgotten && !std::exchange(entry.candidate, true)) candidates_.push_back(place);
}

void FetchSet::keep_candidates(std::vector<std::size_t> kept) {
  for (const std::size_t place : candidates_) entries_[place].candidate = false;
  candidates_ = std::move(kept);
  for (const std::size_t place : candidates_) entries_[place].candidate = true;
}

void FetchSet::watch() {
  for (const std::size_t place : candidates_) {
    Entry& entry = entries_[place];
    if (!entry.partition || std::exchange(entry.watched, true)) continue;
    const storage::Log::Lock state = entry.partition->log()->lock();
    storage::Log::watch(*state, *this, place);
    const bool passed = state->committed_start > entry.asked.fetch_offset;
    if (state->committed_bytes != entry.counted_bytes || state->dropped || passed) wake(place);
  }
}

void FetchSet::wake(std::size_t place) {
  const std::scoped_lock lock{news_mutex_};
  if (place >= has_news_.size()) has_news_.resize(place + 1);
  if (!has_news_[place]) news_.push_back(place);
  has_news_[place] = true;
  if (std::exchange(awaited_, false)) loop_.post(on_news_);
}

std::vector<std::size_t> FetchSet::take_news() {
  std::vector<std::size_t> news;
  {
    const std::scoped_lock lock{news_mutex_};
    news.swap(news_);
    for (const std::size_t place : news) has_news_[place] = false;
    awaited_ = false;
  }
  std::erase_if(news, [this](std::size_t place) { return entries_[place].forgotten; });
  for (const std::size_t place : news) nominate(place);
  return news;
}

void FetchSet::await_news() {
  const std::scoped_lock lock{news_mutex_};
  awaited_ = news_.empty();
  if (!awaited_) loop_.post(on_news_);
}

}  // namespace daftar::broker
