#include "daftar/cli/cli.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <iterator>
#include <sstream>

#include "command.h"

namespace daftar::cli {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kLab = DAFTAR_SOURCE_DIR "/config/lab.yaml";

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

Outcome daftar(std::vector<std::string> arguments, std::vector<std::string> environment = {}) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = run({std::move(arguments), std::move(environment), out, err});
  return {status, out.str(), err.str()};
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream in{line};
  return {std::istream_iterator<std::string>{in}, {}};
}

// A loopback port that is ours, and that refuses connections.
class ClosedPort {
 public:
  ClosedPort() {
    sockaddr_in bound{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof bound;
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&bound), size), 0);
    EXPECT_EQ(getsockname(socket_, reinterpret_cast<sockaddr*>(&bound), &size), 0);
    address += std::to_string(ntohs(bound.sin_port));
  }
  ~ClosedPort() { close(socket_); }

  std::string address = "127.0.0.1:";

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

TEST(Cli, EveryHelpPageHasAnExampleOfItsOwnCommand) {
  for (const Command& command : commands()) {
    const Outcome help = daftar(words_of(std::string{command.name} + " --help"));
    EXPECT_EQ(help.status, 0) << command.name;
    const std::string examples = help.out.substr(help.out.find("Example:\n"));
    EXPECT_THAT(examples, HasSubstr(command.path()));
    if (command.run != nullptr && command.connects) {
      EXPECT_THAT(help.out, AllOf(HasSubstr("--json"), HasSubstr("--brokers"), HasSubstr("--tls-ca"),
                                  HasSubstr("--user")));
    }
  }
  EXPECT_EQ(daftar({"help", "topic", "list"}).out, daftar({"topic", "ls", "-h"}).out);
  EXPECT_EQ(daftar({"--version"}).out, "daftar " DAFTAR_VERSION "\n");
}

TEST(Cli, WhatIsNotUnderstoodIsNamedAndExitsWithTwo) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> misuses{
      {{}, "Usage"},
      {{"config"}, "check"},
      {{"srve"}, "srve"},
      {{"topic", "lst"}, "the nearest is list"},
      {{"topic", "--yes", "delete"}, "needs a command before it"},
      {{"--brokers", "nowhere", "topic", "--json", "list"}, "HOST:PORT"},
      {{"health", "--brokers="}, "HOST:PORT"},
      {{"health", "--brokers", "nowhere", "--brokers", "elsewhere"}, "--brokers"},
      {{"serve", "--confg", "x"}, "--confg"},
      {{"config", "check"}, "FILE"},
      {{"health", "--brokers", "nowhere"}, "HOST:PORT"},
      {{"health", "--brokers", ClosedPort{}.address, "--wait", "soon"}, "--wait"},
  };
  for (const auto& [arguments, named] : misuses) {
    const Outcome outcome = daftar(arguments);
    EXPECT_EQ(outcome.status, 2) << named;
    EXPECT_THAT(outcome.err, HasSubstr(named));
  }
}

TEST(ConfigCheck, ShowsWhatTheFileAndTheEnvironmentComeTo) {
  const Outcome text = daftar({"config", "check", kLab}, {"DAFTAR_NUM_PARTITIONS=7"});
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, AllOf(HasSubstr("num.partitions=7"), HasSubstr("log.retention.hours=24")));
  EXPECT_THAT(text.err, IsEmpty());
  EXPECT_THAT(daftar({"config", "check", "--json", kLab}).out,
              AllOf(HasSubstr(R"("valid": true)"), HasSubstr(R"("num.partitions": "3")")));
}

TEST(ConfigCheck, FailsWithTheCauseInTextOrJson) {
  const Outcome text = daftar({"config", "check", kLab}, {"DAFTAR_NODE_ID=x"});
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, IsEmpty());
  EXPECT_THAT(text.err, HasSubstr("DAFTAR_NODE_ID: error: node.id cannot be"));

  const Outcome json = daftar({"config", "check", "--json", "not-utf-8-\xff"});
  EXPECT_EQ(json.status, 1);
  EXPECT_THAT(json.out, AllOf(HasSubstr(R"("valid": false)"), HasSubstr("No such file")));
}

TEST(Serve, DoesNotStartOnABadSetting) {
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(
      daftar({"serve", "--listen", "127.0.0.1:0", "--set", "num.partitons=3", "--set", "node.id=1"}).status,
      1);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("the nearest is num.partitions"));
}

TEST(Health, FailsAndNamesTheAddressFromTheFlagOrElseTheEnvironment) {
  const ClosedPort by_flag;
  const ClosedPort by_variable;
  const std::vector<std::string> environment{"DAFTAR_BROKERS=" + by_variable.address};

  const Outcome text = daftar({"health"}, environment);
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.err, AllOf(HasSubstr(by_variable.address), HasSubstr("refused")));

  const Outcome json = daftar({"health", "--json", "--brokers", by_flag.address}, environment);
  EXPECT_EQ(json.status, 1);
  EXPECT_THAT(json.out, AllOf(HasSubstr(R"("healthy": false)"), HasSubstr(by_flag.address)));
}

}  // namespace
}  // namespace daftar::cli
