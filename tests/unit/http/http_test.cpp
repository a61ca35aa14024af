#include <gmock/gmock.h>

#include "daftar/base/meters.h"
#include "daftar/http/history.h"
#include "daftar/http/message.h"

namespace daftar::http {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

TEST(Requests, OneIsTakenOnlyWhenItsHeadIsWhole) {
  const std::string head = "GET /api/a%20b?key=x+y%2B%00&empty= HTTP/1.1\r\nHOST: Broker.:9644\r\n\r\n";
  for (std::size_t size = 0; size < head.size(); ++size) {
    Bytes part = head.substr(0, size);
    ASSERT_FALSE(take_request(part).has_value()) << size;
  }
  Bytes bytes = head + "GET /next";
  const Request request = take_request(bytes).value();
  EXPECT_EQ(request.path, "/api/a b");
  EXPECT_THAT(request.query, ElementsAre(Pair("empty", ""), Pair("key", std::string{"x y+"} + '\0')));
  EXPECT_EQ(request.host_name, "broker");
  EXPECT_TRUE(request.keep_alive);
  EXPECT_EQ(bytes, "GET /next");
}

TEST(Requests, AHostThatOnlyLooksLikeAnAddressIsAName) {
  const auto name_in = [](const std::string& host) {
    Bytes bytes = "GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n";
    return take_request(bytes)->host_name;
  };
  EXPECT_EQ(name_in("127.0.0.1:80"), "");
  EXPECT_EQ(name_in("[::1]"), "");
  EXPECT_EQ(name_in("127.0.0.1.evil.test"), "127.0.0.1.evil.test");
  EXPECT_EQ(name_in("127.0.0.1x:80"), "127.0.0.1x");
  EXPECT_THROW(name_in("evil.test@127.0.0.1"), Failure);
}

class Charting : public ::testing::Test {
 protected:
  static Instant step(int number) { return Instant{} + History::kStep * number + Millis{2000}; }

  void sample(int number, std::uint64_t records, std::int64_t lag, TopicId id = {}) {
    history.record(step(number), {{{"orders", id, {.records_in = records}}}, {{{"email", "orders"}, lag}}});
  }

  static std::vector<float> last(std::size_t count, const History::Points& points) {
    return {points.end() - static_cast<std::ptrdiff_t>(count), points.end()};
  }

  std::vector<float> rates(int number) const {
    const History::Span span = history.span(step(number));
    const History::Points points = history.traffic(span, kAll).records_in;
    return last(span.known, points);
  }

  std::vector<float> lags(int number) const {
    const History::Span span = history.span(step(number));
    const History::Points points = history.lag(span, kAll);
    return last(span.known, points);
  }

  static constexpr auto kAll = [](const auto&) { return true; };
  History history;
};

TEST_F(Charting, AStepWithoutASampleHasNoTrafficAndTheSameLag) {
  EXPECT_THAT(rates(9), IsEmpty());
  sample(10, 50, 7);
  sample(13, 60, 3);
  EXPECT_THAT(rates(14), ElementsAre(10, 0, 0, 2, 0));
  EXPECT_THAT(lags(14), ElementsAre(7, 7, 7, 3, 3));
  EXPECT_THAT(history.latest_rates(history.span(step(13))), ElementsAre(Pair("orders", 2)));
  EXPECT_THAT(history.latest_rates(history.span(step(14))), IsEmpty());
}

TEST_F(Charting, AfterALongSleepOnlyTheLagIsLeft) {
  sample(10, 50, 7);
  sample(100'000, 50, 7);
  EXPECT_EQ(rates(100'000), std::vector<float>(History::kPoints, 0));
  EXPECT_EQ(lags(100'000), std::vector<float>(History::kPoints, 7));
}

TEST_F(Charting, ATopicThatIsMadeAgainCountsFromZero) {
  sample(10, 500, 0);
  sample(11, 5, 0, TopicId{{1}});
  EXPECT_THAT(rates(11), ElementsAre(0, 1));
}

TEST(Meters, AWatcherHearsOfTheNextRequestAndOfNoMore) {
  int heard = 0;
  meters::on_next_request([&] { ++heard; });
  meters::Request{0}.finish(ErrorCode::kNone);
  meters::Request{0}.finish(ErrorCode::kNone);
  EXPECT_EQ(heard, 1);
}

}  // namespace
}  // namespace daftar::http
