#include <gmock/gmock.h>

#include "daftar/record/headers.h"
#include "failure.h"
#include "places.h"
#include "record_format.h"
#include "record_input.h"

namespace daftar::cli {
namespace {

using client::Place;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::string_literals;

constexpr Timestamp kNoon = 1'769'860'800'000;  // 2026-01-31T12:00:00Z
constexpr Timestamp kHour = 3'600'000;

Place at(Timestamp time) { return {Place::Kind::kTime, time}; }
Place offset(std::int64_t number) { return {Place::Kind::kOffset, number}; }

TEST(Places, EveryWayToWriteATimeComesToTheSameOne) {
  for (const char* text : {"2026-01-31T12:00:00Z", "2026-01-31t12:00z", "2026-01-31 13:30:00+01:30",
                           "2026-01-31T07:00:00.0004-0500", "@1769860800", "@1769860800000",
                           "@1769860800000000000", "-1h30m", "@-90m", " -1.5h "}) {
    EXPECT_EQ(parse_place(text, kNoon + 3 * kHour / 2), at(kNoon)) << text;
  }
  EXPECT_EQ(parse_place("2026-01-31", 0), at(kNoon - 12 * kHour));
  EXPECT_EQ(parse_place("2026-01-31T12:00:00.25Z", 0), at(kNoon + 250));
}

TEST(Places, WhatCouldMeanTwoThingsOrNoneIsRefused) {
  for (const char* text : {"", "2h", "2026-01-31T12:00:00", "2026-02-30", "31/01/2026", "26-01-31", "@47",
                           "-", "+-1", "1e3", "1,000", "99999999999999999999", "-1M", "2:5"}) {
    EXPECT_EQ(parse_place(text, kNoon), std::nullopt) << text;
  }
}

TEST(Places, ARangeSplitsAtTheRightColon) {
  EXPECT_EQ(parse_range("2:5", 0), (Range{offset(2), offset(5)}));
  EXPECT_EQ(parse_range("2:", 0), (Range{offset(2)}));
  EXPECT_EQ(parse_range(":end", 0), (Range{client::kStart, client::kEnd}));
  EXPECT_EQ(parse_range("2026-01-31T13:00:00+01:00", 0), (Range{at(kNoon)}));
  EXPECT_EQ(parse_range("2026-01-31T13:00+01:00:2026-01-31T13:00:00Z", 0),
            (Range{at(kNoon), at(kNoon + kHour)}));
  EXPECT_EQ(parse_range("@1769860800:1769864400", 0), (Range{at(kNoon), at(kNoon + kHour)}));
  EXPECT_EQ(parse_range("@1769860800:1h", 0), (Range{at(kNoon), at(kNoon + kHour)}));
  EXPECT_EQ(parse_range("@-2h:-1h", kNoon), (Range{at(kNoon - 2 * kHour), at(kNoon - kHour)}));
  EXPECT_EQ(parse_range("2:1h", 0), std::nullopt);
  EXPECT_EQ(parse_range("1:2:3", 0), std::nullopt);
}

std::string printed(std::string_view format) {
  const Bytes headers = record::write_headers(std::vector<record::Header>{{"a", "1"}, {"b", std::nullopt}});
  const record::BatchHeader batch{.attributes =
                                      record::BatchHeader::kTransactional | raw(record::Codec::kLz4)};
  std::string out;
  record_format(format)({{"orders", 2},
                         batch,
                         {Offset{258}, kNoon, std::nullopt, "hi", headers},
                         {.high_watermark = Offset{300}},
                         7},
                        out);
  return out;
}

TEST(RecordFormat, PrintsFieldsInTheirStyles) {
  EXPECT_EQ(printed(R"(%t/%p/%o of %] #%i [%k] %K %v\t\x41%%\n)"), "orders/2/258 of 300 #7 [] 0 hi\tA%\n");
  EXPECT_EQ(printed("%v{hex} %v{base64} %v{base64raw} %o{hex16} %o{big16}%o{little16} %V{bool}"),
            "6869 aGk= aGk 0102 \1\2\2\1 true");
  EXPECT_EQ(printed("%H %h{%{%k=%v{hex}%}}"), "2 {a=31}{b=}");
  EXPECT_EQ(printed("%d{strftime[%F %T]} %d{strftime##[%Y]##}"), "2026-01-31 12:00:00 [2026]");
  EXPECT_EQ(printed("%a{compression} %a{compression;number} %a{transactional-bit;bool} %a{timestamp-type}"),
            "lz4 3 true 0");
}

TEST(RecordFormat, NamesWhatItCannotRead) {
  for (const char* format :
       {"%q", "%v{rot13}", "%o{big4}", "%h", "%a{colour}", "%d{strftime}", "%d{strftime[[}"}) {
    EXPECT_THAT([&] { printed(format); }, ThrowsMessage<Misuse>(HasSubstr(format)));
  }
  for (const char* format : {"%", "\\", "\\x4", "\\q", "%v{hex"})
    EXPECT_THROW(printed(format), Misuse) << format;
}

// Each record as key=value. The input comes a byte at a time, so that every field is cut at every place.
std::vector<std::string> records_in(std::string_view format, std::string_view text,
                                    RecordInput::Tidiness tidiness = {}) {
  RecordInput input{format, tidiness, [&](std::span<char> into) {
                      const std::size_t count = text.copy(into.data(), 1);
                      text.remove_prefix(count);
                      return count;
                    }};
  std::vector<std::string> records;
  while (const auto* fields = input.next())
    records.push_back(fields->key.value_or("") + '=' + fields->value.value_or(""));
  return records;
}

TEST(RecordInput, ReadsByDelimitersAndBySizes) {
  EXPECT_THAT(records_in(R"(%k::%v\n)", "a::1::2\nb:c::\n"), ElementsAre("a=1::2", "b:c="));
  EXPECT_THAT(records_in(R"(%k\n%v\n)", "a\n1\nb\n2"), ElementsAre("a=1", "b=2"));
  EXPECT_THAT(records_in(R"(<%k|%v{hex}>\n)", "<a|6869>\r\n"), ElementsAre("a=hi"));
  EXPECT_THAT(records_in(R"(%V %v\n)", "3 a\nb\n10 0123456789\n"), ElementsAre("=a\nb", "=0123456789"));
  EXPECT_THAT(records_in("%K{1}%V{big16}%k%v", "\0\2ahi"s), ElementsAre("a=hi"));
  EXPECT_THAT(records_in("%v", "all\r\nof it\n"), ElementsAre("=all\r\nof it\n"));
  EXPECT_THAT(records_in(R"(%v\n)", ""), ElementsAre());
}

TEST(RecordInput, ARecordNeverRunsIntoTheNextLine) {
  EXPECT_THAT([] { records_in(R"(%k %v\n)", "a 1\n\nb\nc 3\n"); },
              ThrowsMessage<Failure>(HasSubstr("line 3")));
}

TEST(RecordInput, RefusesInputThatDoesNotFit) {
  const auto fails = [](const char* why) { return ThrowsMessage<Failure>(HasSubstr(why)); };
  EXPECT_THAT([] { records_in("%V{byte}%v", "\5abc"); }, fails("ends within the 5 bytes"));
  EXPECT_THAT([] { records_in("%V{big32}%v", "\xff\xff\xff\xff"); }, fails("64 MiB"));
  EXPECT_THAT([] { records_in(R"(%v{base64}\n)", "a b\n"); }, fails("not base64"));
  EXPECT_THAT([] { records_in(R"(%v;\n)", "a;b\n"); }, fails("goes on with \"b\""));
  EXPECT_THAT([] { records_in("%V{0}%v", "x"); }, fails("takes none"));
  EXPECT_THAT([] { records_in(R"(%v\n)", "a\rb\r"); }, fails("CR alone"));
  for (const char* format : {"", "text", "%k%v", "%v %v", "%o %v", "%h{%k=%v;}%v"})
    EXPECT_THROW(records_in(format, ""), Misuse) << format;
}

}  // namespace
}  // namespace daftar::cli
