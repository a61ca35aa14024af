#include "daftar/partition/partition.h"
#include "daftar/record/partitioner.h"
#include "error_codes.h"
#include "with_queue.h"

// Jobs that go to another topic: dead letters, and routes' copies.
namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using enum protocol::AcknowledgeType;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

class DeadLetters : public WithQueue {
 protected:
  void reject_all(const std::string& group = "q") {
    TestWorker& ann = worker(group);
    for (const std::string& value : ann.take()) ann.ack(value, kReject);
    ann.close();
  }
};

TEST_F(DeadLetters, CarryTheWholeJobAndSayWhereFromAndWhy) {
  configure({{"share.delivery.count.limit", "1"}});
  send({{"first"},
        {"invoice", "key", {{"trace", "7"}, {"daftar-delay-ms", "0"}, {"daftar-ttl-ms", "90000"}}}});
  TestWorker& ann = worker();
  ann.take();
  ann.ack("first");
  pass(30s);
  EXPECT_EQ(ann.ack("invoice"), ErrorCode::kInvalidRecordState);
  crash();
  const std::vector<TestJob> letters = read("dlq.q");
  ASSERT_EQ(letters.size(), 1);
  EXPECT_EQ(letters[0].key, "key");
  EXPECT_EQ(letters[0].value, "invoice");
  EXPECT_THAT(letters[0].headers,
              ElementsAre(Pair("trace", "7"), Pair("__dlq.errors.topic", "jobs"),
                          Pair("__dlq.errors.partition", "0"), Pair("__dlq.errors.offset", "1"),
                          Pair("__dlq.errors.group", "q"), Pair("__dlq.errors.delivery.count", "1"),
                          Pair("__dlq.errors.message", HasSubstr("out of attempts"))));
  EXPECT_EQ(broker.services().topics.find("dlq.q")->config.retention_ms, -1);
  EXPECT_EQ(status().total().unfinished(), 0);
}

TEST_F(DeadLetters, AJobStaysUntilItsLetterCanBeStored) {
  restart_with({{"errors.deadletterqueue.auto.create.topics.enable", "false"}});
  send({{"job"}});
  reject_all();
  crash();
  EXPECT_THAT(worker().take(), IsEmpty());
  EXPECT_EQ(status().total().waiting, 1);
  create_topic(client(), "dlq.q", 1, {{"max.message.bytes", "10"}});
  pass(1s);
  EXPECT_THAT(values_in("dlq.q"), ElementsAre("job"));
  EXPECT_EQ(status().total().waiting, 0);
}

TEST_F(DeadLetters, CanBeTurnedOffAndNeedNoLegalGroupName) {
  send({{"job"}});
  configure({{"errors.deadletterqueue.topic.name", ""}});
  reject_all();
  EXPECT_EQ(status().total().unfinished(), 0);
  EXPECT_EQ(broker.services().topics.find("dlq.q"), nullptr);

  for (const std::string& group : Values{"a/b", "a b", std::string(300, 'x')}) {
    configure({{"daftar.queue", "true"}}, group);
    reject_all(group);
    EXPECT_THAT(values_in(status(group).dead_letter_topic), ElementsAre("job"));
  }
}

TEST_F(DeadLetters, AreRedrivenOnceToTheirOwnGroupEvenIfTheSourceIsGone) {
  for (const char* group : {"q", "other"})
    configure({{"daftar.queue", "true"}, {"errors.deadletterqueue.topic.name", "dead"}}, group);
  send({{"job", "key", {{"trace", "7"}, {"daftar-ttl-ms", "1000"}}}});
  reject_all("other");
  reject_all();
  send({{"forged", "key", read("dead").back().headers}}, "dead");
  Ticket ignored{};
  ASSERT_TRUE(broker.services().topics.find("jobs")->find(0)->trim(std::nullopt, ignored));
  pass(1min);

  EXPECT_EQ(queues().redrive("q")->reply, 1);
  broker.simulation().settle();
  crash();
  EXPECT_EQ(queues().redrive("q")->reply, 0);
  TestWorker& ann = worker();
  ASSERT_THAT(ann.take(), ElementsAre("job"));
  EXPECT_EQ(ann.job("job").attempt, 1);
  EXPECT_EQ(ann.job("job").offset, Offset{0});
  EXPECT_THAT(ann.job("job").headers, ElementsAre(Pair("trace", "7")));
  EXPECT_THAT(worker("other").take(), IsEmpty());
  EXPECT_EQ(status("other").dead, 1);

  ann.ack("job", kReject);
  EXPECT_EQ(status().dead, 1);
  EXPECT_EQ(read("dead").back().headers.size(), 7);
}

TEST_F(DeadLetters, OneThatCannotBeRedrivenStaysDead) {
  send({{"job"}});
  reject_all();
  delete_topic(client(), broker.services().topics.find("jobs")->id);
  std::ignore = queues().redrive("q");
  EXPECT_EQ(status().dead, 1);

  create_topic(client(), "jobs");
  send({{"new"}});
  TestWorker& ann = worker();
  ann.take();
  ann.ack("new");
  std::ignore = queues().redrive("q");
  EXPECT_THAT(ann.take(500, 1s), ElementsAre("job"));
}

TEST_F(DeadLetters, APurgeSparesWhatIsBeingRedrivenAndWhatOthersWrote) {
  send({{"again"}});
  reject_all();
  std::ignore = queues().redrive("q");
  send({{"dropped"}});
  TestWorker& ann = worker();
  ASSERT_THAT(ann.take(), ElementsAre("again", "dropped"));
  ann.ack("dropped", kReject);
  send({{"a client's"}}, "dlq.q");

  EXPECT_EQ(queues().purge("q")->reply, 1);
  EXPECT_THAT(values_in("dlq.q"), Contains("again"));
  ann.ack("again");
  EXPECT_EQ(queues().purge("q")->reply, 0);
  EXPECT_THAT(values_in("dlq.q"), ElementsAre("a client's"));
  crash();
  EXPECT_EQ(queues().redrive("q")->reply, 0);
}

class Routes : public WithQueue {
 protected:
  void route(std::vector<config::Route> routes) {
    broker.config.routes = std::move(routes);
    queues().set_routes(broker.config.routes);
    broker.simulation().settle();
  }
};

TEST_F(Routes, MatchWordsAsRabbitMqDoes) {
  const std::vector<std::pair<std::string, Values>> wanted{
      {"order.#", {"order", "order.paid", "order.paid.sms", "order..sms", "order.a.b.sms"}},
      {"order.*.sms", {"order.paid.sms", "order..sms"}},
      {"#.sms", {"order.paid.sms", "order..sms", "order.a.b.sms", "sms"}},
      {"#.*.#.b.#", {"order.a.b.sms"}},
      {"*", {"order", "orders", "sms"}},
      {"order", {"order"}},
      {"", {""}}};
  std::vector<config::Route> routes;
  routes.reserve(wanted.size());
  for (const auto& each : wanted)
    routes.push_back(
        {std::to_string(routes.size()), "jobs", "t" + std::to_string(routes.size()), each.first});
  route(routes);
  for (const char* key :
       {"", "order", "orders", "order.paid", "order.paid.sms", "order..sms", "order.a.b.sms", "sms"})
    send({{key, key}});
  for (std::size_t index = 0; index < wanted.size(); ++index)
    EXPECT_EQ(values_in(routes[index].to), wanted[index].second) << wanted[index].first;
}

TEST_F(Routes, NeedEveryHeaderAndPartitionByKey) {
  create_topic(client(), "out", 5);
  route({{"r", "jobs", "out", {}, {{"type", "invoice"}, {"region", "eu.*"}}}});
  send({{"one header", "k", {{"type", "invoice"}}},
        {"wrong", "k", {{"type", "invoice"}, {"region", "us.east"}}},
        {"both", "k", {{"region", "eu.west"}, {"type", "invoice"}}}});
  EXPECT_THAT(values_in("out", record::partition_of("k", 5)), ElementsAre("both"));
  EXPECT_EQ(status("r").total().unfinished(), 0);
}

TEST_F(Routes, CopyADelayedRecordWhenItIsDueWithoutItsDelay) {
  route({{"r", "jobs", "out"}});
  const Timestamp sent = now();
  send({delayed("reminder", 5000), {"at once"}});
  crash();
  pass(4999ms);
  EXPECT_THAT(values_in("out"), ElementsAre("at once"));
  pass(1ms);
  crash();
  const std::vector<TestJob> copies = read("out");
  ASSERT_EQ(copies.size(), 2);
  EXPECT_THAT(copies[1].headers, IsEmpty());
  EXPECT_EQ(copies[1].timestamp, sent + 5000);
}

TEST_F(Routes, DeadLetterOnlyWhatTheTargetRefuses) {
  create_topic(client(), "out", 1, {{"cleanup.policy", "compact"}, {"max.message.bytes", "300"}});
  route({{"r", "jobs", "out"}});
  const std::string compressible(1000, 'x');
  send({{"a", "k"}, {"no key"}, {compressible, "k"}, {"b", "k"}});
  EXPECT_THAT(values_in("out"), ElementsAre("a", compressible, "b"));
  const std::vector<TestJob> letters = read("dlq.r");
  ASSERT_EQ(letters.size(), 1);
  EXPECT_THAT(letters[0].headers.back().second, HasSubstr("without a key"));
}

TEST_F(Routes, FindTheirSourceLateAndGoOnWhereTheyWereWhenDeclaredAgain) {
  route({{"r", "late", "out"}});
  create_topic(client(), "late");
  send({{"first"}}, "late");
  route({});
  send({{"second"}}, "late");
  crash();
  EXPECT_THAT(values_in("out"), ElementsAre("first"));
  route({{"r", "late", "out"}});
  EXPECT_THAT(values_in("out"), ElementsAre("first", "second"));
}

}  // namespace
}  // namespace daftar::testing
