#include "with_queue.h"

#include "daftar/catalog/catalog.h"
#include "daftar/protocol/share_group.h"
#include "daftar/record/builder.h"
#include "daftar/record/headers.h"
#include "daftar/storage/reader.h"

namespace daftar::testing {
namespace {

std::vector<TestJob> jobs_in(ByteView batches) {
  std::vector<TestJob> jobs;
  storage::each_batch(batches, [&](const record::Batch& batch, ByteView whole) {
    EXPECT_TRUE(record::crc_holds(whole));
    record::RecordReader reader{batch};
    while (const auto record = reader.next()) {
      TestJob& job = jobs.emplace_back(
          TestJob{std::string{record->value.value_or("")}, std::optional<std::string>{record->key}});
      for (const auto& [key, value] : record::read_headers(record->headers))
        job.headers.emplace_back(key, value.value_or(""));
      job.timestamp = record->timestamp;
      job.offset = record->offset;
    }
    return true;
  });
  return jobs;
}

}  // namespace

TestWorker::TestWorker(TestBroker& broker, std::string group, std::string member,
                       std::vector<std::string> topics)
    : broker_(broker),
      client_(std::in_place, broker),
      group_(std::move(group)),
      member_(std::move(member)),
      topics_(std::move(topics)) {}

void TestWorker::post_fetch(std::int32_t most, Millis wait) {
  protocol::ShareFetchRequest request{.group_id = group_,
                                      .member_id = member_,
                                      .share_session_epoch = epoch_++,
                                      .max_wait_ms = static_cast<std::int32_t>(wait.count()),
                                      .max_records = most};
  for (const std::string& name : topics_) {
    const partition::TopicPtr topic = broker_.services().topics.find(name);
    auto& partitions = request.topics.emplace_back(protocol::ShareFetchRequest::Topic{topic->id}).partitions;
    for (std::int32_t index = 0; topic->find(index) != nullptr; ++index) partitions.push_back({index});
  }
  client_->post(request, [this](const protocol::ShareFetchResponse& response) {
    ASSERT_EQ(response.error, ErrorCode::kNone);
    for (const auto& [topic, partitions] : response.responses) {
      for (const auto& partition : partitions) {
        for (TestJob job : jobs_in(partition.records.bytes)) {
          const auto range =
              std::ranges::lower_bound(partition.acquired_records, job.offset, {},
                                       &protocol::ShareFetchResponse::AcquiredRecords::last_offset);
          ASSERT_TRUE(range != partition.acquired_records.end() && range->first_offset <= job.offset);
          job.from = {topic, partition.partition_index};
          job.attempt = range->delivery_count;
          received_.push_back(job.value);
          jobs_[job.value] = job;
        }
      }
    }
  });
}

Values TestWorker::take(std::int32_t most, Millis wait) {
  post_fetch(most, wait);
  client_->await_replies();
  return received();
}

void TestWorker::start_waiting(std::int32_t most) {
  post_fetch(most, std::chrono::days{20});
  broker_.simulation().settle();
}

ErrorCode TestWorker::ack(const std::string& value, protocol::AcknowledgeType type) {
  return post_ack(job(value), job(value).offset, type);
}

ErrorCode TestWorker::accept_range(const std::string& first, const std::string& last) {
  return post_ack(job(first), job(last).offset, protocol::AcknowledgeType::kAccept);
}

void TestWorker::send_heartbeat() {
  const protocol::ShareGroupHeartbeatRequest join{
      .group_id = group_, .member_id = member_, .subscribed_topic_names = topics_};
  EXPECT_EQ(heart_.emplace(broker_).call(join).error, ErrorCode::kNone);
}

ErrorCode TestWorker::post_ack(const TestJob& first, Offset last, protocol::AcknowledgeType type) {
  const auto response = client_->call(protocol::ShareAcknowledgeRequest{
      group_,
      member_,
      epoch_++,
      type == protocol::AcknowledgeType::kRenew,
      {{first.from.topic, {{first.from.partition, {{first.offset, last, {type}}}}}}}});
  return response.error != ErrorCode::kNone ? response.error
                                            : response.responses.at(0).partitions.at(0).error;
}

void TestWorker::close() {
  EXPECT_EQ(
      client_->call(protocol::ShareAcknowledgeRequest{group_, member_, protocol::kCloseShareSession}).error,
      ErrorCode::kNone);
}

WithQueue::WithQueue() {
  create_topic(client(), "jobs");
  configure({{"daftar.queue", "true"}});
}

void WithQueue::configure(const config::Properties& overrides, const std::string& group) {
  config::Alteration alteration;
  for (const auto& [key, value] : overrides) alteration.edits.push_back({.key = key, .value = value});
  const Result<> altered = broker.services().catalog.alter_group(group, alteration);
  ASSERT_TRUE(altered) << altered.error().message;
  queues().settle(group);
  broker.simulation().settle();
}

TestWorker& WithQueue::worker(const std::string& group, std::vector<std::string> topics) {
  return workers_.emplace_back(broker, group, std::to_string(++members_), std::move(topics));
}

void WithQueue::crash() {
  workers_.clear();
  restart();
  broker.simulation().settle();
}

protocol::ProduceResponse::Partition WithQueue::send(const std::vector<TestJob>& jobs,
                                                     const std::string& topic) {
  record::BatchBuilder builder;
  for (const TestJob& job : jobs) {
    std::vector<record::Header> headers;
    headers.reserve(job.headers.size());
    for (const auto& [key, value] : job.headers) headers.push_back({key, value});
    builder.add(job.timestamp.value_or(now()), job.key, job.value, record::write_headers(headers));
  }
  auto answer = produce(client(), broker.services().topics.find(topic)->id, builder.finish());
  broker.simulation().settle();
  return answer;
}

std::vector<TestJob> WithQueue::read(const std::string& topic, std::int32_t partition) {
  broker.simulation().settle();
  const partition::TopicPtr found = broker.services().topics.find(topic);
  std::vector<TestJob> all;
  if (!found) return all;
  const Offset start = list_offset(client(), topic, -2, partition);
  for (Offset from = start;; from = all.back().offset + 1) {
    const auto fetched = fetch(client(), found->id, from, partition);
    if (fetched.records.bytes.empty()) return all;
    std::ranges::copy_if(jobs_in(fetched.records.bytes), std::back_inserter(all),
                         [&](const TestJob& job) { return job.offset >= start; });
  }
}

Values WithQueue::values_in(const std::string& topic, std::int32_t partition) {
  Values found;
  for (const TestJob& job : read(topic, partition)) found.push_back(job.value);
  return found;
}

queue::Status WithQueue::status(const std::string& group) {
  broker.simulation().settle();
  return queues().status(group).reply.value();
}

}  // namespace daftar::testing
