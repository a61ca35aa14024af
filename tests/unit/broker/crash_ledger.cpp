#include "crash_ledger.h"

#include <algorithm>
#include <utility>

#include "crash_model.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/transaction_admin.h"

namespace daftar::testing {
namespace {

constexpr int kWrites = 4;

bool is_shortage(ErrorCode error) {
  return error == ErrorCode::kKafkaStorageError || error == ErrorCode::kCoordinatorNotAvailable;
}

std::vector<std::int64_t> numbers_of(TestClient& client, const TopicId& topic, std::int32_t partition,
                                     const std::string& key) {
  std::vector<std::int64_t> numbers;
  for (const TestRecord& record :
       consume(client, topic, {}, partition, protocol::IsolationLevel::kReadCommitted)) {
    if (record.key == key) numbers.push_back(std::stoll(record.value.value()));
  }
  return numbers;
}

}  // namespace

int CrashLedger::committed() const {
  return static_cast<int>(writers_[0].committed.size() + writers_[1].committed.size());
}

void CrashLedger::act(TestClient& client, std::mt19937_64& random) {
  Writer& writer = writers_[random() % writers_.size()];
  if (!writer.producer) {
    TransactionalProducer fresh{writer.name, writer.generation};
    const ErrorCode error = fresh.init(client);
    demand(error == ErrorCode::kNone || is_shortage(error), "InitProducerId got error {}", raw(error));
    if (error != ErrorCode::kNone) return;
    writer.producer = fresh;
    writer.step = 0;
  }
  // A producer that meets an error is replaced, which aborts what it left open.
  if (!take_step(client, writer, random)) writer.producer.reset();
}

bool CrashLedger::take_step(TestClient& client, Writer& writer, std::mt19937_64& random) {
  TransactionalProducer& producer = *writer.producer;
  const int step = writer.step++;
  if (step == 0) ++writer.number;
  const std::vector<TestRecord> records{
      {writer.name, value_with_serial(writer.number, random() % 20 == 0 ? 20'000 : 10)}};
  if (step < 2) return producer.write(client, "ledger", step, records) == ErrorCode::kNone;
  if (step == 2) return producer.write(client, "balances", 0, records) == ErrorCode::kNone;
  if (step < kWrites)
    return producer.commit_offset(client, writer.name, "ledger", Offset{writer.number}) == ErrorCode::kNone;

  writer.step = 0;
  writer.committing = random() % 3 != 0;
  const ErrorCode error = producer.end(client, writer.committing);
  if (writer.committing && error == ErrorCode::kNone) writer.committed.push_back(writer.number);
  writer.committing = false;
  return error == ErrorCode::kNone;
}

void CrashLedger::check(TestClient& client, std::mt19937_64& random) {
  for (const auto& topic : client.call(protocol::MetadataRequest{}).topics)
    topics_[topic.name.value()] = topic.topic_id;
  for (Writer& writer : writers_) settle(client, writer, random);
  // While a transaction is open it hides those that began after it.
  const protocol::ListTransactionsRequest open{.state_filters = {"Ongoing"}};
  if (!client.call(open).transaction_states.empty()) return;
  for (Writer& writer : writers_) verify(client, writer);
}

// Finds out how an unanswered commit went, from the offset alone, and then usually fences the writer.
void CrashLedger::settle(TestClient& client, Writer& writer, std::mt19937_64& random) {
  const protocol::OffsetFetchRequest request{.group_id = writer.name,
                                             .topics = {{{.name = "ledger", .partition_indexes = {0}}}}};
  const std::int64_t offset = raw(client.call(request, 7).topics.at(0).partitions.at(0).committed_offset);
  if (std::exchange(writer.committing, false) && offset == writer.number) writer.committed.push_back(offset);
  demand(offset == (writer.committed.empty() ? -1 : writer.committed.back()),
         "the offset of {} is not its last commit's", writer.name);
  writer.producer.reset();
  if (random() % 4 != 0) TransactionalProducer{writer.name, writer.generation}.init(client);
}

void CrashLedger::verify(TestClient& client, Writer& writer) {
  for (std::int32_t partition = 0; partition < 2; ++partition) {
    demand(numbers_of(client, topics_.at("ledger"), partition, writer.name) == writer.committed,
           "ledger-{} does not hold exactly the commits of {}", partition, writer.name);
  }
  const std::vector<std::int64_t> balances = numbers_of(client, topics_.at("balances"), 0, writer.name);
  demand(std::ranges::includes(writer.committed, balances), "an aborted balance of {} shows", writer.name);
  demand(writer.committed.empty() || (!balances.empty() && balances.back() == writer.committed.back()),
         "the balance of {} is lost", writer.name);
}

}  // namespace daftar::testing
