#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "commands.h"
#include "context.h"
#include "daftar/record/marker.h"
#include "daftar/record/records.h"
#include "daftar/storage/posix_file_system.h"
#include "daftar/storage/repair.h"

namespace daftar::cli {
namespace {

namespace fs = std::filesystem;
using record::BatchHeader;

constexpr std::size_t kPiece = 64 * kKiB;

// A file, or the segments of a partition's directory or of a data directory.
std::vector<fs::path> segments_under(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> found;
  for (fs::recursive_directory_iterator each{path}; each != fs::recursive_directory_iterator{}; ++each) {
    if (each.depth() == 1) each.disable_recursion_pending();
    if (each->is_regular_file() && each->path().extension() == ".log") found.push_back(each->path());
  }
  if (found.empty()) throw Failure(fmt::format("{} holds no segment", path.string()));
  std::ranges::sort(found);
  return found;
}

std::string_view kind_of(const record::Batch& batch) {
  if (batch.header.record_count == 0) return "empty";
  if (!batch.header.has(BatchHeader::kControl))
    return batch.header.has(BatchHeader::kTransactional) ? "transactional" : "plain";
  return record::read_marker(batch)->outcome == record::Outcome::kCommit ? "commit" : "abort";
}

std::string_view name_of(record::Codec codec) {
  constexpr std::array<std::string_view, 5> kNames{"none", "gzip", "snappy", "lz4", "zstd"};
  return raw(codec) < kNames.size() ? kNames[raw(codec)] : "unknown";
}

// Prints a line for each thing in a segment, as `kind key=value ...` or as a JSON object.
class Dump {
 public:
  explicit Dump(Context& context) : context_(context), records_(context.args.flag("--records")) {}

  void segment(const fs::path& path) {
    if (!fs::exists(path)) throw Failure(fmt::format("there is no file or directory {}", path.string()));
    storage::PosixFileSystem directory{fs::absolute(path).parent_path(),
                                       storage::PosixFileSystem::Role::kOnlooker};
    line("segment", {{"file", path.string()}, {"size", fs::file_size(path)}});
    storage::dump_segment(
        directory, path.filename(), [this](const record::Batch& each, storage::Spot at) { batch(each, at); },
        [this](const storage::Damage& each) { damage(each); });
  }

  int finish() {
    context_.write(text_);
    return damaged_ ? EXIT_FAILURE : EXIT_SUCCESS;
  }

 private:
  void batch(const record::Batch& batch, storage::Spot at) {
    const BatchHeader& header = batch.header;
    line("batch", {{"position", at.position},
                   {"size", header.size()},
                   {"first", header.base_offset},
                   {"last", header.last_offset()},
                   {"records", header.record_count},
                   {"kind", kind_of(batch)},
                   {"codec", name_of(header.codec())},
                   {"newest", header.max_timestamp},
                   {"producer", header.producer},
                   {"epoch", header.producer_epoch},
                   {"sequence", header.base_sequence}});
    if (!records_ || header.has(BatchHeader::kControl)) return;
    record::RecordReader reader{batch};
    while (const auto each = reader.next()) {
      Facts facts{{"offset", each->offset}, {"timestamp", each->timestamp}};
      add_bytes(facts, each->key, "key", "key_hex");
      add_bytes(facts, each->value, "value", "value_hex");
      line("record", std::move(facts));
    }
  }

  void damage(const storage::Damage& damage) {
    damaged_ = true;
    line("damage", {{"position", damage.from.position},
                    {"size", damage.to.position - damage.from.position},
                    {"first", damage.from.offset},
                    {"last", damage.to.offset == storage::kUnknownEnd ? Cell{} : Cell{damage.to.offset - 1}},
                    {"problem", damage.fault}});
  }

  static void add_bytes(Facts& facts, std::optional<ByteView> bytes, const char* as_text,
                        const char* as_hex) {
    if (!bytes || to_json_string(*bytes)) return void(facts.emplace_back(as_text, bytes));
    std::string hex;
    for (const char byte : *bytes)
      fmt::format_to(std::back_inserter(hex), "{:02x}", static_cast<unsigned char>(byte));
    facts.emplace_back(as_hex, std::move(hex));
  }

  static std::string shown(const Cell& cell) {
    if (const auto* number = std::get_if<std::int64_t>(&cell.value)) return std::to_string(*number);
    const auto* text = std::get_if<std::string>(&cell.value);
    return text != nullptr ? fmt::format("{:?}", *text) : "null";
  }

  void line(std::string_view type, Facts facts) {
    if (context_.json()) {
      facts.insert(facts.begin(), {"type", type});
      text_ += to_json_line(facts);
    } else {
      text_ += type;
      for (const auto& [heading, cell] : facts) text_ += fmt::format(" {}={}", heading.text, shown(cell));
      text_ += '\n';
    }
    if (text_.size() >= kPiece) context_.write(std::exchange(text_, {}));
  }

  Context& context_;
  bool records_;
  bool damaged_ = false;
  std::string text_;
};

int run_dump(Context& context) {
  Dump dump{context};
  for (const fs::path& path : segments_under(context.args.text("PATH"))) dump.segment(path);
  return dump.finish();
}

}  // namespace

Commands log_dump_commands() {
  return {
      {.name = "log dump",
       .summary = "Show the batches in a segment",
       .details =
           "It fails if it meets damage. A broker's last ten seconds may be only in its journal, which this\n"
           "does not show, and a segment that is being written may end inside a batch.",
       .example = "daftar log dump --records data/orders-0/00000000000000000000.log",
       .options = {argument("PATH", "A segment, a partition's directory or a data directory"),
                   {"--records", "", "Show each record's key and value too"},
                   {"--json", "", "Print each line as JSON"}},
       .run = run_dump,
       .connects = false}};
}

}  // namespace daftar::cli
