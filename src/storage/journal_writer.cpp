#include "journal_writer.h"

#include <utility>

#include "daftar/base/log.h"
#include "daftar/base/meters.h"
#include "daftar/base/result.h"
#include "daftar/base/share_out.h"
#include "journal_entry.h"

namespace daftar::storage {
namespace {

using Kind = Change::Kind;

constexpr std::size_t kSyncHelpers = 9;
constexpr Millis kRetryDelay{200};

// The bytes of any entry but an append's, whose bytes are in the segment's tail.
Bytes details(const Change& change) {
  if (change.kind == Kind::kCreate || change.kind == Kind::kDrop) return change.log->name();
  Bytes bytes;
  ByteWriter out{bytes};
  if (change.kind == Kind::kReplace) change.segment->info.write(out);
  return bytes;
}

std::size_t entry_size(const Change& change) {
  return JournalEntry::kHeaderSize +
         (change.kind == Kind::kAppend ? change.to - change.from : details(change).size());
}

void write_entry(const Change& change, char* to) {
  JournalEntry entry{.kind = change.kind, .log = change.log->id(), .offset = change.offset};
  char* const body = to + JournalEntry::kHeaderSize;
  if (change.kind != Kind::kAppend) {
    const Bytes bytes = details(change);
    entry.write_header(to, bytes.copy(body, bytes.size()));
    return;
  }
  const Log::Lock state = change.log->lock();
  entry.offset = change.segment->info.base;
  entry.position = change.from;
  entry.write_header(to, change.to - change.from);
  change.segment->tail.copy(change.from, {body, change.to - change.from});
}

}  // namespace

JournalWriter::JournalWriter(Context& context, JournalFiles& files, Hooks hooks)
    : context_(context), files_(files), hooks_(std::move(hooks)) {
  publish_sizes();
  context_.journal.start(files_.next_ticket(), [this] { work(); });
}

void JournalWriter::request_switch() {
  switch_wanted_ = true;
  context_.journal.force_round();  // The switch comes before the next round.
}

void JournalWriter::work() {
  const meters::Round metered;
  if (!round_) {
    round_ = context_.journal.take();
    if (!round_) {
      encoded_ = {};
      return;
    }
    if (switch_wanted_.exchange(false)) {
      const JournalMark mark = files_.switch_file();
      referenced_ = 0;
      publish_sizes();
      hooks_.switched(mark);
    }
    sync_large_appends();
    encode();
  }
  if (!write()) {
    context_.environment.journal.post_after(kRetryDelay, [this] { work(); });
    return;
  }
  for (const Change& change : round_->changes) change.log->commit(change);
  context_.journal.finish(*round_, metered.elapsed());
  if (round_->sync) metered.finish();
  publish_sizes();
  hooks_.committed(*round_);
  round_.reset();
  context_.environment.journal.post([this] { work(); });
}

// The disk cannot take a bulk load twice, so the whole blocks of a large append go straight to its segment,
// and its change shrinks to the bytes after them. They count for nothing until the round is committed.
void JournalWriter::sync_large_appends() {
  std::vector<Change*> large;
  for (Change& change : round_->changes) {
    if (change.to - change.from >= context_.limits.by_reference_bytes &&
        change.log->directory().may_write()) {
      large.push_back(&change);
    }
  }
  share_out(context_.environment.workers, kSyncHelpers, large.size(), [&](std::size_t index) {
    Change& change = *large[index];
    const std::uint64_t synced = round_down_to_block(change.to);
    unless_short([&] {
      change.log->directory().write(*change.segment, synced);
      change.log->directory().sync(*change.segment);
      referenced_ += synced - std::exchange(change.from, synced);
    });
  });
}

void JournalWriter::encode() {
  payload_size_ = 0;
  for (const Change& change : round_->changes) payload_size_ += entry_size(change);
  const std::size_t size = JournalFiles::kHeaderSize + payload_size_;
  if (encoded_.capacity() < size) encoded_ = Buffer{size};
  char* next = encoded_.data() + JournalFiles::kHeaderSize;
  for (const Change& change : round_->changes) {
    write_entry(change, next);
    next += entry_size(change);
  }
}

bool JournalWriter::write() {
  invariant(round_->ticket == files_.next_ticket(), "rounds are written in order");
  const auto attempt = [&] {
    return unless_short([&] { files_.write(encoded_, payload_size_, round_->sync); });
  };
  const bool written = attempt() || (context_.space.give_up_reserve() && attempt());
  if (!std::exchange(waiting_for_room_, !written) && !written) {
    logging::error(
        "the data volume has no room for the journal; nothing is acknowledged until some is freed");
  }
  return written;
}

void JournalWriter::publish_sizes() {
  journalled_ = files_.used_bytes();
  room_ = files_.room();
  context_.space.set_journal_size(files_.size_on_disk());
}

}  // namespace daftar::storage
