#include "daftar/catalog/state.h"
#include "daftar/partition/producers.h"
#include "daftar/partition/topics.h"
#include "daftar/security/state.h"
#include "daftar/txn/table.h"
#include "group/group_table.h"
#include "queue/job_table.h"
#include "queue/letter_book.h"
#include "storage/checkpoint_file.h"
#include "storage/replay_plan.h"
#include "support/fake_state_log.h"
#include "support/fuzz.h"
#include "support/story.h"

// What is read from the data directory: state records of each kind, and the files themselves.
namespace daftar::fuzz {
namespace {

// Entries are a sized key and a sized value each. An empty value stands for none.
void put_entry(Bytes& into, ByteView key, ByteView value) {
  ByteWriter out{into};
  out.sized(key);
  out.sized(value);
}

std::vector<replay::Entry> entries_in(ByteView input) {
  std::vector<replay::Entry> entries;
  for (ByteReader in{input}; !in.done();) {
    entries.push_back({Bytes{in.sized()}});
    if (const ByteView value = in.sized(); !value.empty()) entries.back().value = value;
  }
  return entries;
}

// Each of a topic's entries alone, and each segment's together.
Seeds entries_of(std::string_view topic) {
  Seeds seeds;
  for (const auto& [path, bytes] : used_files()) {
    if (!path.starts_with(topic) || !path.ends_with(".log")) continue;
    Bytes all;
    for (const testing::TestRecord& record : testing::records_in(bytes)) {
      put_entry(seeds.emplace_back(), record.key.value_or(""), record.value.value_or(""));
      all += seeds.back();
    }
    seeds.push_back(all);
  }
  return seeds;
}

template <class Machine>
bool replay_into(Machine machine, ByteView input) {
  bool any = false;
  for (const replay::Entry& entry : entries_in(input)) {
    const auto record = Machine::decode(entry.key, entry.value);
    if (record) machine.apply(*record);
    any = any || record;
  }
  return any;
}

template <class Machine>
bool state(ByteView input) {
  return replay_into(Machine{}, input);
}

bool groups(ByteView input) {
  std::atomic<std::int64_t> count = 0;
  return replay_into(group::GroupTable{count}, input);
}

Seeds security_entries() {
  const auto verifier = security::Verifier::of(Mechanism::kScramSha256, "salt", 4096, "salted");
  const std::vector<security::State::Record> records{
      security::SaltSecret{"secret"}, security::CredentialChange{"shop", verifier.mechanism, verifier},
      security::RuleChange{.present = true}, security::QuotaChange{.value = 1.0},
      security::SponsorChange{"queue", "daftar.queue", security::Caller{"User:shop", "127.0.0.1"}}};
  Seeds seeds;
  for (const auto& record : records) {
    const replay::Entry entry = security::State::encode(record);
    put_entry(seeds.emplace_back(), entry.key, entry.value.value_or(""));
  }
  return seeds;
}

bool queues(ByteView input) {
  testing::StoredEntries stored{entries_in(input)};
  testing::FakeStateLog log{stored};
  bool any = false;
  for (const auto& [owner, slots] : queue::load_all(log)) {
    for (const auto& [slot, value] : slots) {
      if (slot.kind == queue::Slot::Kind::kFrontier) queue::JobTable{slot.partition, {}}.load(slots);
      if (slot.kind == queue::Slot::Kind::kLetters) queue::LetterBook{slot.partition}.load(slots);
      any = true;
    }
  }
  return any;
}

// The input is the file's body. It gets the right length and CRC, which chance would never find.
constexpr std::size_t kCheckpointLengthAt = 12;

bool checkpoint(ByteView input) {
  Bytes bytes = used_files().at("checkpoint.0").substr(0, kCheckpointLengthAt);
  ByteWriter out{bytes};
  out.sized(input);
  out.write(crc32c(bytes));
  testing::SimulatedDisk disk{1};
  disk.open("checkpoint.0", storage::FileSystem::IfMissing::kCreate)->write(0, std::array{ByteView{bytes}});
  const std::optional<storage::Checkpoint> found = storage::CheckpointFile{disk}.read();
  if (!found) return false;
  for (const storage::SavedLog& log : found->logs) {
    ByteReader derived{log.derived};
    if (!derived.done()) partition::Producers{}.load(derived);
  }
  storage::ReplayPlan{found->logs}.finish();
  return true;
}

Seeds checkpoint_bodies() {
  return {Bytes{ByteReader{ByteView{used_files().at("checkpoint.0")}.substr(kCheckpointLengthAt)}.sized()}};
}

bool journal_round(ByteView input) {
  storage::ReplayPlan plan{{}};
  plan.apply(input, {});
  plan.finish();
  return !plan.logs().empty();
}

// Whatever follows a header's place in any block, for as long as that says.
Seeds journal_rounds() {
  constexpr std::size_t kSizeAt = 24;
  Seeds seeds;
  for (const auto& [path, bytes] : used_files()) {
    for (std::size_t at = 0; path.starts_with("journal") && at < bytes.size(); at += kBlockSize) {
      const auto size = load_big_endian<std::uint64_t>(&bytes[at + kSizeAt]);
      if (size > 0 && size < kBlockSize)
        seeds.push_back(bytes.substr(at + storage::JournalFiles::kHeaderSize, size));
    }
  }
  return seeds;
}

bool index_file(ByteView input) {
  return std::ranges::any_of(storage::decode_index(input, 0),
                             [](const auto& slot) { return slot.has_value(); });
}

Seeds indexes() {
  return {storage::encode_index(std::array{storage::IndexEntry{Offset{7}, 16384, 1}}, 0, 0)};
}

// Which file, where, and the bytes to put there. The broker may refuse to start, or to serve the damage.
bool damage(ByteView input) {
  ByteReader in{input};
  const auto file = std::next(used_files().begin(), in.read<std::uint8_t>() % std::ssize(used_files()));
  const auto position = in.read<std::uint16_t>();
  const auto broker = used_broker();
  broker->disk.overwrite(file->first, position % (file->second.size() + 1), in.rest());
  try {
    broker->start();
    testing::TestClient client{*broker};
    if (const auto topic = broker->services().topics.find(kTopic)) consume(client, topic->id, Offset{4});
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

Seeds a_byte_of_each_file() {
  Seeds seeds;
  while (seeds.size() < used_files().size()) seeds.push_back({static_cast<char>(seeds.size()), 0, 20, 'x'});
  return seeds;
}

}  // namespace

std::vector<Target> targets() {
  return {{"catalog", state<catalog::State>, [] { return entries_of("__daftar_catalog"); }},
          {"security", state<security::State>, security_entries},
          {"groups", groups, [] { return entries_of("__consumer_offsets"); }},
          {"transactions", state<txn::Table>, [] { return entries_of("__transaction_state"); }},
          {"queues", queues, [] { return entries_of("__share_group_state"); }},
          {"checkpoint", checkpoint, checkpoint_bodies},
          {"journal", journal_round, journal_rounds},
          {"index", index_file, indexes},
          {"damage", damage, a_byte_of_each_file}};
}

}  // namespace daftar::fuzz
