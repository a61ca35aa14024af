#include "checkpoint_file.h"

#include <fmt/core.h>

#include "daftar/base/log.h"
#include "daftar/storage/store.h"
#include "layout.h"

namespace daftar::storage {
namespace {

// A copy is the magic, the format version, the sized body, and a CRC of all those. Every later format keeps
// that much, so that this one can tell it from damage.
constexpr ByteView kMagic = "DAFTARCP";

constexpr const char* kRosterFile = "partitions";

void write_log(ByteWriter& out, const SavedLog& log) {
  out.uuid(log.id.topic);
  out.write(log.id.partition);
  out.sized(log.name);
  out.write(log.start);
  out.write(log.end);
  out.write(log.cleaned_end);
  out.write(log.revision);
  out.sized(log.derived);
  out.write(static_cast<std::uint32_t>(log.segments.size()));
  for (const SegmentInfo& segment : log.segments) segment.write(out);
}

SavedLog read_log(ByteReader& in) {
  SavedLog log{.id = {in.uuid(), in.read<std::int32_t>()},
               .name = std::string{in.sized()},
               .start = in.read<Offset>(),
               .end = in.read<Offset>(),
               .cleaned_end = in.read<Offset>(),
               .revision = in.read<std::uint64_t>()};
  log.derived = in.sized();
  for (auto count = in.read<std::uint32_t>(); count > 0; --count)
    log.segments.push_back(SegmentInfo::read(in));
  return log;
}

Bytes encode(const Checkpoint& checkpoint, std::uint64_t sequence) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.put(kMagic);
  out.write(CheckpointFile::kFormatVersion);
  out.write(std::uint32_t{0});
  const std::size_t body = bytes.size();
  out.write(sequence);
  out.write(checkpoint.mark.salt);
  out.write(checkpoint.mark.ticket);
  out.write(checkpoint.mark.chain);
  out.write(checkpoint.mark.file);
  for (const SavedLog& log : checkpoint.logs) write_log(out, log);
  store_big_endian(&bytes[body - sizeof(std::uint32_t)], static_cast<std::uint32_t>(bytes.size() - body));
  out.write(crc32c(bytes));
  return bytes;
}

// The body of a sound copy.
std::optional<ByteView> open_envelope(ByteView bytes) {
  try {
    ByteReader in{bytes};
    const ByteView magic = in.take(kMagic.size());
    const auto version = in.read<std::uint32_t>();
    const ByteView body = in.sized();
    const std::uint32_t crc = crc32c(bytes.substr(0, bytes.size() - in.rest().size()));
    if (magic != kMagic || in.read<std::uint32_t>() != crc) return std::nullopt;
    if (version == CheckpointFile::kFormatVersion) return body;
    throw CannotOpen(
        fmt::format("it has format {}, and this version of daftar reads format {}; use a newer one", version,
                    CheckpointFile::kFormatVersion));
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

Checkpoint decode(ByteView body) {
  ByteReader in{body};
  in.read<std::uint64_t>();
  Checkpoint checkpoint{.mark = {in.read<std::uint64_t>(), in.read<Ticket>(), in.read<std::uint32_t>(),
                                 in.read<std::uint8_t>()}};
  while (!in.done()) checkpoint.logs.push_back(read_log(in));
  return checkpoint;
}

}  // namespace

std::string CheckpointFile::name(std::size_t index) { return fmt::format("checkpoint.{}", index); }

std::optional<Checkpoint> CheckpointFile::read() {
  std::array<Bytes, 2> copies;
  std::array<std::optional<ByteView>, 2> bodies;
  for (std::size_t index = 0; index < 2; ++index) {
    files_[index] = open_if_there(file_system_, name(index));
    copies[index] = contents_of(files_[index]);
    bodies[index] = open_envelope(copies[index]);
    if (bodies[index]) found_[index] = ByteReader{*bodies[index]}.read<std::uint64_t>();
  }
  newest_ = found_[1] > found_[0] ? 1 : 0;
  if (!bodies[newest_]) return std::nullopt;
  if (found_[0] != found_[1]) lone_copy_ = copies[newest_];
  sequence_ = found_[newest_];
  return decode(*bodies[newest_]);
}

std::vector<SavedLog> CheckpointFile::read_roster() const {
  const Bytes bytes = contents_of(open_if_there(file_system_, kRosterFile));
  const auto body = open_envelope(bytes);
  return body ? decode(*body).logs : std::vector<SavedLog>{};
}

void CheckpointFile::write_roster(const Checkpoint& checkpoint) const {
  Checkpoint roster;
  for (const SavedLog& log : checkpoint.logs) roster.logs.push_back({log.id, log.name, log.start, log.end});
  const Bytes bytes = encode(roster, sequence_);
  try {
    file_system_.open(kRosterFile, FileSystem::IfMissing::kCreate)->write(0, std::array{ByteView{bytes}});
  } catch (const IoError& error) {
    logging::debug("the list of partitions was not saved: {}", error.what());
  }
}

void CheckpointFile::secure() {
  must_sync(*files_[newest_]);
  if (lone_copy_.empty()) {
    must_sync(*files_[1 - newest_]);
  } else {
    unless_short([&] { write_copy(1 - newest_, lone_copy_); });
  }
  lone_copy_ = {};
  must_sync_directory(file_system_, "");
}

void CheckpointFile::write(const Checkpoint& checkpoint) {
  const Bytes bytes = encode(checkpoint, ++sequence_);
  write_copy(1 - newest_, bytes);
  newest_ = 1 - newest_;
  write_copy(1 - newest_, bytes);
  write_roster(checkpoint);
}

void CheckpointFile::write_copy(std::size_t index, ByteView bytes) {
  std::shared_ptr<File> file = files_[index];
  if (!file) file = file_system_.open(name(index), FileSystem::IfMissing::kCreate);
  file->write(0, std::array{bytes});
  if (file->size() > 2 * bytes.size() + kMiB) file->truncate(bytes.size());
  must_sync(*file);
  if (!files_[index]) must_sync_directory(file_system_, "");
  files_[index] = std::move(file);
}

}  // namespace daftar::storage
