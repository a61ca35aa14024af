#include "error_codes.h"
#include "with_queue.h"

// Who gets which job, and when.
namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using enum protocol::AcknowledgeType;
using enum ErrorCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

std::vector<TestJob> numbered(int count, const TestJob& like = {}) {
  std::vector<TestJob> jobs(static_cast<std::size_t>(count), like);
  for (std::size_t index = 0; index < jobs.size(); ++index) jobs[index].value += std::to_string(index);
  return jobs;
}

using Retries = WithQueue;

TEST_F(Retries, BackoffDoublesUpToItsLimitAndOutlastsACrash) {
  configure({{"daftar.retry.backoff.ms", "2000"}, {"daftar.retry.backoff.max.ms", "5000"}});
  send({{"invoice"}});
  TestWorker* ann = &worker();
  ann->take();
  for (const Millis wait : {2s, 4s, 5s, 5s}) {
    ann->ack("invoice", kRelease);
    crash();
    ann = &worker();
    ann->start_waiting();
    pass(wait);
    EXPECT_THAT(ann->received(), IsEmpty());
    pass(1ms);
    ASSERT_THAT(ann->received(), ElementsAre("invoice"));
  }
  EXPECT_EQ(ann->job("invoice").attempt, 5);
}

TEST_F(Retries, OnlyAQueuesCleanCloseAndARestartCostNoAttempt) {
  configure({{"share.auto.offset.reset", "earliest"}}, "plain");
  send({{"job"}});
  const auto attempt_after = [&](const std::string& group, void (TestWorker::*end)()) {
    TestWorker& first = worker(group);
    first.take();
    (first.*end)();
    TestWorker& second = worker(group);
    second.take();
    const int attempt = second.job("job").attempt;
    crash();
    return attempt;
  };
  EXPECT_EQ(attempt_after("q", &TestWorker::close), 1);
  EXPECT_EQ(attempt_after("q", &TestWorker::die), 2);
  EXPECT_EQ(attempt_after("q", &TestWorker::close), 2);
  EXPECT_EQ(attempt_after("plain", &TestWorker::close), 2);
}

TEST_F(Retries, ALastAttemptGoesAlone) {
  configure({{"share.delivery.count.limit", "3"}});
  send({{"poison"}, {"innocent"}});
  for (int attempt = 1; attempt <= 2; ++attempt) {
    TestWorker& victim = worker();
    EXPECT_THAT(victim.take(), SizeIs(2));
    victim.die();
  }
  EXPECT_THAT(worker().take(), ElementsAre("poison"));
  EXPECT_THAT(worker().take(), ElementsAre("innocent"));
}

TEST_F(Retries, AStuckJobStopsNoOtherAndItsLockCanBeRenewed) {
  configure({{"share.partition.max.record.locks", "2"}});
  send({{"stuck"}});
  send(numbered(200));
  TestWorker& slow = worker();
  slow.take(1);
  TestWorker& quick = worker();
  for (int done = 0; done < 200; ++done) {
    ASSERT_THAT(quick.take(), ElementsAre(std::to_string(done)));
    quick.ack(std::to_string(done));
  }
  pass(29s);
  EXPECT_EQ(slow.ack("stuck", kRenew), kNone);
  pass(29s);
  EXPECT_THAT(quick.take(), IsEmpty());
  crash();
  EXPECT_THAT(worker().take(), ElementsAre("stuck"));
}

TEST_F(Retries, ASlowJobKeepsItsLockWhileItsWorkerHasAnyConnection) {
  configure({{"share.record.lock.duration.ms", "3600000"}});
  send({{"slow"}});
  TestWorker& ann = worker();
  ann.take();
  ann.send_heartbeat();
  pass(30s);
  ann.close_fetch_connection();
  TestWorker& bob = worker();
  EXPECT_THAT(bob.take(), IsEmpty());
  ann.die();
  EXPECT_THAT(bob.take(), ElementsAre("slow"));
}

TEST_F(Retries, ALateAckDoesNotCancelThoseThatAreInTime) {
  send({{"late"}, {"in time"}});
  TestWorker& ann = worker();
  ann.take(1);
  pass(20s);
  ann.take(1);
  pass(20s);
  EXPECT_EQ(ann.accept_range("late", "in time"), kInvalidRecordState);
  pass(20s);
  EXPECT_THAT(ann.take(), ElementsAre("late"));
}

using Delays = WithQueue;

TEST_F(Delays, CountFromTheRecordsTimeOrItsArrival) {
  TestWorker& ann = worker();
  ann.start_waiting();
  TestJob older = delayed("sent earlier", 3000);
  older.timestamp = now() - 2000;
  TestJob undated = delayed("undated", 2000);
  undated.timestamp = kNoTimestamp;
  send({undated, older, delayed("negative", -5), {.value = "dated ahead", .timestamp = now() + 60'000}});
  EXPECT_THAT(ann.received(), ElementsAre("negative", "dated ahead"));
  for (const std::string next : {"sent earlier", "undated"}) {
    TestWorker& bob = worker();
    bob.start_waiting();
    pass(999ms);
    EXPECT_THAT(bob.received(), IsEmpty());
    pass(1ms);
    EXPECT_THAT(bob.received(), ElementsAre(next));
  }
}

TEST_F(Delays, MoreWaitingJobsThanAQueueReadsAheadHoldUpNoOther) {
  for (int batch = 0; batch < 10; ++batch) send(numbered(4000, delayed("later", 3'600'000)));
  send({{"now"}});
  TestWorker& ann = worker();
  ASSERT_THAT(ann.take(500, 1s), ElementsAre("now"));
  ann.ack("now");
  crash();
  EXPECT_EQ(status().total().waiting, 40'000);
  EXPECT_THAT(worker().take(), IsEmpty());
  pass(1h);
  EXPECT_THAT(worker().take(2), ElementsAre("later0", "later1"));
}

TEST_F(Delays, JobsThatLieScatteredAmongLargeBatchesComeWhole) {
  const std::string filling(600 * kKiB, 'x');
  for (const char* name : {"a", "b", "c", "d", "e"})
    send({delayed(name, 1000, name), delayed(filling, 3'600'000)});
  TestWorker& ann = worker();
  ann.take();
  pass(10s);
  EXPECT_THAT(ann.take(500, 1s), ElementsAre("a", "b", "c", "d", "e"));
  EXPECT_EQ(ann.job("a").key, "a");
}

TEST_F(Delays, AHeaderThatMakesNoSenseFailsItsWholeBatch) {
  for (const std::string header : {"daftar-delay-ms", "daftar-ttl-ms"}) {
    for (const std::string text :
         {"", "soon", "1.5", "5s", " 5", "1e3", "31536000001", "99999999999999999999"}) {
      const auto answer = send({{"good"}, {"bad", {}, {{header, text}}}});
      EXPECT_EQ(answer.error, kInvalidRecord) << text;
      EXPECT_THAT(answer.error_message.value_or(""), HasSubstr(header));
    }
  }
  EXPECT_EQ(send({{"bad", {}, {{"daftar-ttl-ms", "-1"}}}}).error, kInvalidRecord);
  EXPECT_EQ(send({delayed("a year", 31'536'000'000)}).base_offset, Offset{0});
}

TEST_F(Delays, ExpiryCountsFromWhenAJobIsDueAndSparesOneThatIsHeld) {
  configure({{"daftar.ttl.ms", "1000"}});
  TestWorker& ann = worker();
  send({{"held"}, {"retried"}});
  ann.take();
  send({{"by the group"}, {"by its header", {}, {{"daftar-ttl-ms", "2000"}}}, delayed("delayed", 2000)});
  pass(1001ms);
  EXPECT_THAT(values_in("dlq.q"), ElementsAre("by the group"));
  EXPECT_EQ(ann.ack("held"), kNone);
  ann.ack("retried", kRelease);
  pass(1999ms);
  EXPECT_THAT(values_in("dlq.q"), ElementsAre("by the group", "retried", "by its header"));
  EXPECT_THAT(ann.take(), ElementsAre("delayed"));
}

using Shares = WithQueue;

TEST_F(Shares, ABatchIsSplitAmongThoseWhoWaitOrHaveJustPolled) {
  std::vector<TestWorker*> team;
  for (int count = 0; count < 9; ++count) team.emplace_back(&worker())->start_waiting();
  TestWorker& between_polls = worker();
  between_polls.take();
  send(numbered(100));
  for (TestWorker* each : team) EXPECT_THAT(each->received(), SizeIs(10));
  EXPECT_THAT(between_polls.take(), SizeIs(10));
}

TEST_F(Shares, AGroupThatHadNoWorkerFillsItsFirstFetch) {
  configure({{"share.auto.offset.reset", "earliest"}}, "plain");
  send(numbered(500));
  TestWorker& ann = worker("plain");
  ann.send_heartbeat();
  EXPECT_THAT(ann.take(), SizeIs(500));
}

TEST_F(Shares, PrefetchCapsWhatAWorkerHoldsAndDoesNotKeepItsAcksWaiting) {
  configure({{"daftar.prefetch", "2"}});
  send(numbered(5));
  TestWorker& ann = worker();
  EXPECT_THAT(ann.take(), ElementsAre("0", "1"));
  const Timestamp asked = now();
  EXPECT_THAT(ann.take(500, 5s), IsEmpty());
  EXPECT_LT(now() - asked, 1000);
  ann.ack("0");
  EXPECT_THAT(ann.take(), ElementsAre("2"));
}

TEST_F(Shares, AnUrgentJobOvertakesABacklogAndComesAlone) {
  create_topic(client(), "urgent");
  configure({{"daftar.topic.priority", "urgent"}});
  send(numbered(1000));
  TestWorker& ann = worker("q", {"jobs", "urgent"});
  EXPECT_THAT(ann.take(2), ElementsAre("0", "1"));
  send({{"fire"}}, "urgent");
  EXPECT_THAT(ann.take(2), ElementsAre("fire"));
  EXPECT_THAT(ann.take(2), ElementsAre("2", "3"));
}

TEST_F(Shares, APausedQueueHandsOutNothingUntilItIsResumed) {
  configure({{"daftar.paused", "true"}});
  TestWorker& ann = worker();
  ann.start_waiting();
  send({{"job"}});
  EXPECT_THAT(ann.received(), IsEmpty());
  configure({{"daftar.paused", "false"}});
  EXPECT_THAT(ann.received(), ElementsAre("job"));
}

class KeyOrder : public WithQueue {
 protected:
  KeyOrder() { configure({{"daftar.key.order", "true"}, {"daftar.retry.backoff.ms", "1000"}}); }
};

TEST_F(KeyOrder, ARetryBlocksItsKeyButADelayDoesNotAndNullKeysAreFree) {
  send({delayed("a0", 500, "a"), {"a1", "a"}, {"a2", "a"}, {"b1", "b"}, {"n1"}, {"n2"}});
  TestWorker& ann = worker();
  EXPECT_THAT(ann.take(), ElementsAre("a1", "b1", "n1", "n2"));
  for (const char* done : {"b1", "n1", "n2"}) ann.ack(done);
  ann.ack("a1", kRelease);
  pass(600ms);
  crash();
  TestWorker& bob = worker();
  EXPECT_THAT(bob.take(), IsEmpty());
  pass(401ms);
  for (const std::string next : {"a1", "a0", "a2"}) {
    ASSERT_THAT(bob.take(), ElementsAre(next));
    bob.ack(next, next == "a0" ? kReject : kAccept);
  }
}

TEST_F(KeyOrder, AKeyWithMoreJobsThanAQueueReadsAheadHoldsUpNoOther) {
  for (int batch = 0; batch < 10; ++batch) send(numbered(4000, {"hot", "hot"}));
  send({{"cold", "cold"}});
  TestWorker& ann = worker();
  EXPECT_THAT(ann.take(1), ElementsAre("hot0"));
  EXPECT_THAT(worker().take(500, 1s), ElementsAre("cold"));
}

TEST_F(KeyOrder, CanBeTurnedOffAndOnWhileJobsAreOut) {
  send(numbered(3, {"", "key"}));
  TestWorker& ann = worker();
  EXPECT_THAT(ann.take(), ElementsAre("0"));
  configure({{"daftar.key.order", "false"}});
  EXPECT_THAT(ann.take(1), ElementsAre("1"));
  configure({{"daftar.key.order", "true"}});
  ann.ack("0");
  EXPECT_THAT(ann.take(), IsEmpty());
  ann.ack("1");
  EXPECT_THAT(ann.take(), ElementsAre("2"));
}

class QueueOnAFailingDisk : public WithQueue {};

TEST_F(QueueOnAFailingDisk, AJobThatCouldNotBeReadKeepsItsKeyAcrossACrash) {
  configure({{"daftar.key.order", "true"}});
  send({{"other", "x"}, {"first", "k"}, {"second", "k"}});
  TestWorker& ann = worker();
  ASSERT_THAT(ann.take(1), ElementsAre("other"));
  pass(28s);  // By when the records are only in their file, and that is closed.
  broker.disk.set_out_of_descriptors(true);
  ASSERT_THAT(ann.take(), IsEmpty());
  ann.ack("other");
  broker.disk.set_out_of_descriptors(false);
  crash();
  EXPECT_THAT(worker().take(), ElementsAre("first"));
}

class QueueRetention : public WithQueue {
 protected:
  QueueRetention() {
    create_topic(client(), "brief", 1, {{"retention.ms", "1000"}, {"segment.ms", "10"}});
    configure({{"share.auto.offset.reset", "earliest"}}, "plain");
  }
  void sweep() { pass(6min); }
};

TEST_F(QueueRetention, WaitsForAQueueUntilItHasFinished) {
  worker("q", {"brief"}).take();
  send({{"job"}}, "brief");
  sweep();
  TestWorker& ann = worker("q", {"brief"});
  ASSERT_THAT(ann.take(), ElementsAre("job"));
  ann.ack("job");
  sweep();
  EXPECT_THAT(values_in("brief"), IsEmpty());
}

TEST_F(QueueRetention, WaitsInAPartitionThatTheFileAddedWhileTheBrokerWasDown) {
  worker("q", {"brief"}).take();
  broker.config.topics = {{"brief", 2}};
  crash();
  produce(client(), broker.services().topics.find("brief")->id, one("job"), 1);
  sweep();
  EXPECT_EQ(status().total().ready, 1);
  EXPECT_THAT(worker("q", {"brief"}).take(), ElementsAre("job"));
}

TEST_F(QueueRetention, WaitsInANewPartitionBeforeTheQueueHasHeardOfIt) {
  worker("q", {"brief"}).take();
  const partition::TopicPtr topic = broker.services().topics.find("brief");
  broker.services().topics.serve(topic->name, topic->id, 2, topic->config);
  EXPECT_EQ(queues().hold({topic->id, 1}, Offset{5}), Offset{0});
}

TEST_F(QueueRetention, WaitsForAnotherGroupOnlyWhereADelayIsRunningHoweverFarBack) {
  worker("plain", {"brief"}).take();
  for (int batch = 0; batch < 10; ++batch) send(numbered(4000), "brief");
  pass(20ms);
  send({delayed("reminder", 3'600'000)}, "brief");
  sweep();
  EXPECT_THAT(values_in("brief"), ElementsAre("reminder"));
  pass(55min);
  EXPECT_THAT(worker("plain", {"brief"}).take(500, 1s), ElementsAre("reminder"));
  crash();
  EXPECT_EQ(status("plain").total().lost, 40'000);
}

}  // namespace
}  // namespace daftar::testing
