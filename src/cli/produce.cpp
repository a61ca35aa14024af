#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "commands.h"
#include "daftar/client/producer.h"
#include "daftar/config/text.h"
#include "daftar/record/headers.h"
#include "record_input.h"
#include "record_printer.h"
#include "selection.h"
#include "signals.h"

namespace daftar::cli {
namespace {

using client::Steady;

constexpr Millis kLinger{5};         // Input that pauses for this long is sent,
constexpr Millis kLongestHold{100};  // and one that never does, this often.

// Each is KEY:VALUE or KEY=VALUE.
std::vector<record::Header> fixed_headers(const Arguments& args) {
  std::vector<record::Header> headers;
  for (const std::string_view text : args.all("--header")) {
    const std::size_t split = text.find_first_of(":=");
    if (split == 0 || split == std::string_view::npos)
      args.reject("--header", fmt::format("{} is not KEY:VALUE", config::quote(text)));
    headers.push_back({config::trim(text.substr(0, split)), config::trim(text.substr(split + 1))});
  }
  return headers;
}

class Production {
 public:
  explicit Production(Context& context)
      : context_(context),
        args_(context.args),
        topic_(args_.text("TOPIC")),
        key_(args_.find("--key")),
        tombstones_(args_.flag("--tombstone")),
        headers_(fixed_headers(args_)),
        stored_headers_(record::write_headers(headers_)),
        input_(args_.text("--format"), {args_.flag("--verbatim"), tombstones_},
               [this](std::span<char> into) { return read(into); }),
        receipts_(context, context.json() ? json_format({.with_value = false})
                                          : record_format(args_.text("--output-format"))),
        producer_(context.cluster(), settings()) {
    if (args_.has("--partition"))
      partition_ = static_cast<std::int32_t>(args_.number("--partition", 0, INT32_MAX));
    if (!args_.has("TOPIC") && !input_.reads('t'))
      throw Misuse("name a TOPIC, or read one with %t in --format");
  }

  int run() {
    if (args_.has("TOPIC")) producer_.prepare(topic_);
    if (typed_) context_.note("Type the records, and end with Ctrl-D.");
    try {
      send_all();
    } catch (const std::runtime_error& error) {
      context_.complain(error);
      context_.note(tally());
      flush_receipts();
      return EXIT_FAILURE;
    }
    if (input_.blank_lines() > 0) {
      context_.note(
          fmt::format("Passed over {}; --verbatim sends them.", counted(input_.blank_lines(), "blank line")));
    }
    return EXIT_SUCCESS;
  }

 private:
  client::Producer::Settings settings() {
    client::Producer::Settings settings{chosen_codec(args_), args_.flag("--allow-auto-topic-creation")};
    if (!context_.json() && args_.text("--output-format").empty()) return settings;
    settings.on_stored = [this](const client::TopicPartition& partition, const record::Batch& batch) {
      const protocol::FetchResponse::Partition unfetched;
      record::RecordReader reader{batch};
      print([&] {
        while (const std::optional<record::Record> record = reader.next())
          receipts_.add({partition, batch.header, *record, unfetched});
      });
    };
    return settings;
  }

  // A fault of the output is kept for `require_output`, so that it never cuts the producer's work short.
  void print(const auto& write) {
    if (output_fault_) return;
    try {
      write();
    } catch (const ReaderGone&) {
      output_fault_ = "the output was closed. For no output, add -o ''";
    } catch (const Failure& failure) {
      output_fault_ = failure.what();
    }
  }

  void flush_receipts() {
    print([&] { receipts_.flush(); });
  }

  void require_output() const {
    if (output_fault_) throw Failure(*output_fault_);
  }

  void settle() {
    producer_.flush();
    flush_receipts();
  }

  std::string tally() const {
    const std::uint64_t stored = producer_.acknowledged();
    if (stored == producer_.added()) return fmt::format("Stored {} before that.", counted(stored, "record"));
    return fmt::format("Stored {} of the {} read; the rest were not acknowledged.", stored,
                       counted(producer_.added(), "record"));
  }

  void send_all() {
    signals_.emplace();
    try {
      while (const RecordInput::Fields* fields = input_.next()) add(*fields);
    } catch (const Failure&) {
      settle();  // So that exactly the records before the fault are stored.
      throw;
    }
    settle();
    require_output();
  }

  void add(const RecordInput::Fields& fields) {
    client::NewRecord record{.topic = fields.topic ? *fields.topic : topic_,
                             .partition = fields.partition ? fields.partition : partition_,
                             .timestamp = now_,
                             .key = fields.key ? fields.key : key_,
                             .value = fields.value,
                             .headers = stored_headers_};
    if (!fields.value || fields.value->empty()) {
      record.value = tombstones_ ? std::nullopt : std::optional<ByteView>{""};
    }
    Bytes merged;
    if (!fields.headers.empty()) {
      std::vector<record::Header> headers = headers_;
      for (const auto& [key, value] : fields.headers) headers.push_back({key, value});
      record.headers = merged = record::write_headers(headers);
    }
    if (fields.topic || record.partition) require_destination(record);
    producer_.add(record);
  }

  // A missing topic or partition is a fault of the input, which leaves the producer sound.
  void require_destination(const client::NewRecord& record) {
    try {
      const std::size_t partitions = producer_.prepare(record.topic);
      if (record.partition) client::require_partition(record.topic, *record.partition, partitions);
    } catch (const client::Error& error) {
      throw Failure(error.what());
    }
  }

  std::size_t read(std::span<char> into) {
    const std::array watched{context_.invocation.in, signals_->descriptor()};
    if (!client::await_readable(watched, Steady::now() + kLinger)) {
      settle();
      require_output();
      client::await_readable(watched, client::Deadline::max());
      next_send_ = Steady::now() + kLongestHold;
    } else if (Steady::now() >= next_send_) {
      producer_.send();
      flush_receipts();
      next_send_ = Steady::now() + kLongestHold;
    }
    require_output();
    if (signals_->stopping() && typed_) return 0;
    if (signals_->stopping()) throw Failure("interrupted");
    const ssize_t count = ::read(context_.invocation.in, into.data(), into.size());
    if (count < 0)
      throw Failure(fmt::format("cannot read the input: {}", std::generic_category().message(errno)));
    if (count > 0) producer_.refresh();
    now_ = wall_time();
    if (!typed_)
      context_.progress(
          [&] { return fmt::format("{} stored", counted(producer_.acknowledged(), "record")); });
    return static_cast<std::size_t>(count);
  }

  Context& context_;
  const Arguments& args_;
  bool typed_ = ::isatty(context_.invocation.in) == 1;
  std::string topic_;
  std::optional<Bytes> key_;
  bool tombstones_;
  std::optional<std::int32_t> partition_;
  std::vector<record::Header> headers_;
  Bytes stored_headers_;
  RecordInput input_;
  RecordPrinter receipts_;
  std::optional<std::string> output_fault_;
  client::Producer producer_;
  std::optional<Signals> signals_;
  Timestamp now_ = wall_time();
  client::Deadline next_send_ = Steady::now() + kLongestHold;
};

}  // namespace

Commands produce_commands() {
  return {
      {.name = "topic produce",
       .summary = "Write records from standard input",
       .details =
           R"(In --format, %v is the value, %k the key, %p the partition and %t the topic. Each ends at the text
that follows it, or has the size that %V, %K or %T reads, as in %V{big32}%v. %v{hex} and %v{base64}
decode. %H{2}%h{%k=%v;} reads two headers. A format of just %v sends all input as one record.
Keys go to the partition that Java and kafkajs would choose.)",
       .example = R"(echo 'ada {"total":42}' | daftar topic produce orders -f '%k %v\n')",
       .options = {maybe(argument("TOPIC", "Where to write, unless the format has %t")),
                   {"-f,--format", "FORMAT", "How a record is written in the input", "%v\\n"},
                   {"-k,--key", "KEY", "The key, unless the format has %k"},
                   many({"-H,--header", "KEY:VALUE", "A header for every record"}),
                   {"-p,--partition", "N", "The partition, unless the format has %p"},
                   kCompression,
                   {"-Z,--tombstone", "",
                    "Send an empty value as null, which deletes its key from a compacted topic"},
                   {"--verbatim", "", "Keep blank lines, CRs and a byte order mark"},
                   {"-o,--output-format", "FORMAT",
                    "What to print for a stored record, as for consume; '' for nothing",
                    "Produced to partition %p at offset %o with timestamp %d.\\n"},
                   {"--allow-auto-topic-creation", "", "Have the broker create a topic that is missing"}},
       .run = [](Context& context) { return Production{context}.run(); }}};
}

}  // namespace daftar::cli
