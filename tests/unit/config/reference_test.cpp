#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "daftar/config/resolve.h"

// Writes the reference half of docs/configuration.md from the table of settings, and checks the page against
// it.
namespace daftar::config {
namespace {

constexpr std::string_view kPage = DAFTAR_SOURCE_DIR "/docs/configuration.md";
constexpr std::string_view kEndOfProse = "to renew it. -->\n";

std::string code(std::string_view text) { return text.empty() ? "" : fmt::format("`{}`", text); }

std::string broker_key(const Setting& setting) {
  if (setting.change == Change::kAtStartOnly) return code(setting.key) + " (restart)";
  return code(setting.key) + (setting.live() && !setting.key.empty() ? " (live)" : "");
}

std::string columns(const Setting& setting, const Description& unset) {
  return fmt::format("{} | {} | {} | {} |\n", broker_key(setting), code(unset.value.value_or("")),
                     allowed_values(setting), setting.doc);
}

std::string broker_table() {
  std::string text = "| Key | Default | Values | Meaning |\n| --- | --- | --- | --- |\n";
  for (const Setting& setting : broker_settings())
    text += "| " + columns(setting, describe_for_broker(setting, {}));
  return text;
}

std::string topic_table(bool with_effect) {
  std::string text =
      "| On a topic | On the broker | Default | Values | Meaning |\n| --- | --- | --- | --- | --- |\n";
  for (const Setting& setting : topic_settings()) {
    if (has_effect(setting) != with_effect) continue;
    text += fmt::format("| {} | {}", code(setting.topic_key),
                        columns(setting, describe_for_topic(setting, {}, {})));
  }
  return text;
}

std::string group_table() {
  std::string text =
      "| On a group | On the broker | Default | Values | Meaning |\n| --- | --- | --- | --- | --- |\n";
  for (const Setting& setting : group_settings()) {
    text += fmt::format("| {} | {}", code(setting.group_key),
                        columns(setting, describe_for_group(setting, {}, {})));
  }
  return text;
}

std::string refused_table() {
  std::string text = "| Key | Why |\n| --- | --- |\n";
  for (const auto& [key, why] : refused_keys()) text += fmt::format("| {} | {} |\n", code(key), why);
  return text;
}

std::string ignored_list() {
  std::vector<std::string> keys;
  for (const Setting& setting : ignored_settings()) keys.push_back(broker_key(setting));
  std::ranges::sort(keys);
  return fmt::format("{}\n", fmt::join(keys, ",\n"));
}

std::string reference() {
  return fmt::format(R"(
## Broker settings

{}
## Topic configs

A topic takes the broker's value unless it has its own.

{}
These are accepted, stored and described, and change nothing:

{}
## Group configs

A group takes the broker's value unless it has its own. The bounds bind groups, and not the broker's own value.

{}
## Kafka settings that stop the start

To pass over these would be unsafe or misleading. The few `sasl` keys in the next section are spared.

{}
## Kafka settings with no effect

These are accepted if their value has the right type, and logged as having no effect.

{})",
                     broker_table(), topic_table(true), topic_table(false), group_table(), refused_table(),
                     ignored_list());
}

TEST(ConfigurationPage, IsWhatTheTableOfSettingsSays) {
  std::ostringstream page;
  page << std::ifstream{std::string{kPage}}.rdbuf();
  const std::size_t marker = page.str().find(kEndOfProse);
  ASSERT_NE(marker, std::string::npos) << kPage << " has lost the comment that ends its prose";
  const std::string fresh = page.str().substr(0, marker + kEndOfProse.size()) + reference();

  if (std::getenv("DAFTAR_UPDATE_DOCS") != nullptr) {  // NOLINT(concurrency-mt-unsafe): there is one thread.
    std::ofstream{std::string{kPage}} << fresh;
    GTEST_SKIP() << "wrote " << kPage;
  }
  EXPECT_TRUE(page.str() == fresh) << kPage
                                   << " is stale. Run `DAFTAR_UPDATE_DOCS=1 config_test` to renew it.";
}

}  // namespace
}  // namespace daftar::config
