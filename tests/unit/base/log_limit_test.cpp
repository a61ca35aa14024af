#include "daftar/base/log_limit.h"

#include <gmock/gmock.h>

namespace daftar::logging {
namespace {

TEST(LogLimit, PassesAHundredLinesAMinuteAndThenCountsTheRest) {
  Limit limit;
  int passed = 0;
  for (int i = 0; i < 130; ++i) passed += static_cast<int>(limit.admits(Instant{Millis{i}}));
  EXPECT_EQ(passed, 100);

  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(limit.admits(Instant{std::chrono::minutes{1}}));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::HasSubstr("30 lines like the next"));
}

}  // namespace
}  // namespace daftar::logging
