#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/record/builder.h"
#include "daftar/storage/store.h"
#include "dead_letter.h"
#include "intake.h"
#include "queue.h"

// What becomes of a queue's dead letters. A redriven job takes its old offset again, and its record is read
// from the letter, so no topic is written and no other group can see it.
namespace daftar::queue {
namespace {

using storage::Wait;

constexpr std::size_t kLetterPageBytes = 256 * kKiB;
constexpr std::size_t kMostRedrivenJobs = 100'000;  // More wait in their topic until these are finished.

}  // namespace

// Forgets the letters that have been deleted, and answers with how many others are not done with.
std::int64_t Queue::follow_letters() {
  std::int64_t count = 0;
  for (auto book = books_.begin(); book != books_.end();) {
    const partition::TopicPtr topic = common_.outside.topics.find(book->first.topic);
    const auto marks =
        topic ? topic->find(book->first.partition)->watermarks() : refuse(ErrorCode::kUnknownTopicId, "");
    if (marks) {
      book->second.follow_log_start(marks->start, changes_);
      count += book++->second.count();
    } else {
      book->second.erase_stored(changes_);
      book = books_.erase(book);
    }
  }
  return count;
}

std::vector<std::string> Queue::dead_letter_topics() {
  const Lock lock{mutex_};
  std::vector<std::string> names;
  if (std::string current = dead_letter_topic(); !current.empty()) names.push_back(std::move(current));
  for (const auto& [id, book] : books_) {
    const partition::TopicPtr topic = common_.outside.topics.find(id.topic);
    if (topic && book.count() > 0) names.push_back(topic->name);
  }
  return names;
}

replay::Held<std::int64_t> Queue::redrive() {
  std::int64_t count = 0;
  {
    const Lock lock{mutex_};
    count = follow_letters();
    for (auto& [id, book] : books_) book.ask_for_all(changes_);
    plan_redrives();
  }
  logging::info("redriving {} dead letter(s) of {}", count, title());
  return {count, settle()};
}

// The records themselves go too, as far as nobody else's lie before them.
replay::Held<std::int64_t> Queue::purge() {
  const Lock lock{mutex_};
  const std::int64_t count = follow_letters();
  for (auto& [id, book] : books_) {
    book.done_before(book.end(), changes_);
    const partition::TopicPtr topic = common_.outside.topics.find(id.topic);
    if (!topic) continue;
    partition::Partition& letters = *topic->find(id.partition);
    if (const auto marks = letters.watermarks()) {
      std::ignore = letters.trim(
          first_letter_in_use(id, std::min(book.end_of_run_at(marks->start), marks->high)), ticket_);
    }
  }
  logging::info("purged {} dead letter(s) of {}", count, title());
  return {count, save()};
}

Offset Queue::first_letter_in_use(const PartitionId& partition, Offset otherwise) {
  const auto book = books_.find(partition);
  if (book == books_.end()) return otherwise;
  Offset first = otherwise;
  if (const auto asked = book->second.asked()) first = std::min(first, asked->begin);
  for (const auto& [id, lane] : lanes_.all()) {
    for (const auto& [offset, letter] : lane->backlog.jobs().letters()) {
      if (letter.partition == partition) first = std::min(first, letter.offset);
    }
  }
  return first;
}

void Queue::plan_redrives() {
  follow_letters();
  for (auto& [id, book] : books_) {
    const std::optional<LetterBook::Run> run = book.asked();
    if (!run || std::exchange(book.redriving, true)) continue;
    add_chore([this, partition = id, run](Wait wait) { return redrive_next(partition, *run, wait); });
  }
}

bool Queue::redrive_next(const PartitionId& partition, LetterBook::Run run, Wait wait) {
  const partition::TopicPtr topic = common_.outside.topics.find(partition.topic);
  std::optional<Result<PagePtr>> page = refuse(ErrorCode::kUnknownTopicId, "the topic has been deleted");
  if (topic)
    page = common_.pages.at(*topic->find(partition.partition),
                            {.offset = run.begin, .bytes = kLetterPageBytes}, wait);
  if (!page) return false;

  const Lock lock{mutex_};
  end_chore();
  const auto resume = [this, partition] {
    if (const auto book = books_.find(partition); book != books_.end()) book->second.redriving = false;
    plan_redrives();
  };
  const auto book = books_.find(partition);
  const auto asked = book == books_.end() ? std::nullopt : book->second.asked();
  if (asked && asked->begin == run.begin) {
    // A letter that was only just written cannot be read until it is committed.
    if (!*page || (**page)->end == run.begin) {
      rest(resume);
      return true;
    }
    run.end = std::min(run.end, (**page)->end);
    const auto together = common_.outside.store.together();
    const Offset reached = revive(***page, *topic, partition.partition, run);
    book->second.done_before(reached, changes_);
    tend(now());
    save();
    if (reached < run.end || !has_room_for_redriven()) {
      rest(resume);
      return true;
    }
  }
  resume();
  return true;
}

bool Queue::has_room_for_redriven() const {
  std::size_t count = 0;
  for (const auto& [id, lane] : lanes_.all()) count += lane->backlog.jobs().letters().size();
  return count < kMostRedrivenJobs;
}

// Answers with how far it got. A letter that cannot become a job is written again, and so is still a dead
// one.
Offset Queue::revive(const Page& page, const partition::Topic& topic, std::int32_t index,
                     LetterBook::Run run) {
  const Timestamp time = now().wall;
  if (page.damaged) {
    logging::error("{} cannot redrive its dead letters at offsets {} to {}, which are damaged on disk",
                   title(), raw(run.begin), raw(run.end) - 1);
  }
  std::int64_t homeless = 0;
  for (const Page::Line& letter : page.lines_from(run.begin)) {
    if (letter.record.offset >= run.end) break;
    const Origin origin = origin_of(letter.record);
    const partition::TopicPtr source = common_.outside.topics.find(origin.topic);
    const LanePtr lane = source ? lanes_.find({source->id, origin.partition}) : nullptr;
    Job job = job_of(letter, time);
    job.offset = origin.offset;
    job.born = time;
    job.ends_batch = true;
    if (lane && lane->backlog.revive(job, {{topic.id, index}, letter.record.offset}, time)) {
      lanes_.stir(lane);
      continue;
    }
    record::BatchBuilder again;
    again.add(time, letter.record.key, letter.record.value, letter.record.headers);
    if (!ship(topic, std::array{Parcel{index, again.finish()}}, Shipment::kLetters))
      return letter.record.offset;
    ++homeless;
  }
  if (homeless > 0) {
    logging::warn(
        "{} dead letter(s) of {} stay dead: it has been sent back before their offsets, or their topic is "
        "gone",
        homeless, title());
  }
  return run.end;
}

}  // namespace daftar::queue
