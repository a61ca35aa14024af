#include "daftar/cli/cli.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands.h"

namespace daftar::cli {
namespace {

CLI::App* add_serve(CLI::App& app, config::Sources& sources) {
  CLI::App* command = app.add_subcommand("serve", "Run the broker until SIGTERM or Ctrl-C");
  command->add_option("--config", sources.file, "A YAML configuration file")->type_name("FILE");
  command->add_option("--data-dir", sources.data_dir, "Where to store everything (default: ./data)")
      ->type_name("DIR");
  command->add_option("--listen", sources.listen, "The one address to listen on (default: 127.0.0.1:9092)")
      ->type_name("HOST:PORT");
  command->add_option("--http", sources.http, "Accepted, but this version serves no HTTP")
      ->type_name("HOST:PORT|off");
  command->add_option("--set", sources.set, "A setting, by Kafka's name for it; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command->footer(
      "A flag beats the environment (DAFTAR_NUM_PARTITIONS=3), which beats the file.\n\n"
      "Example:\n  daftar serve --data-dir /var/lib/daftar --set num.partitions=3 --set log.retention.ms=2d");
  return command;
}

CLI::App* add_config_check(CLI::App& app, config::Sources& sources, bool& json) {
  const std::string example = "Example:\n  daftar config check config/production.yaml";
  CLI::App* family = app.add_subcommand("config", "Work with configuration files");
  family->require_subcommand(0, 1)->footer(example);
  CLI::App* command =
      family->add_subcommand("check", "Show what `serve` would make of a file and the environment");
  command->add_option("FILE", sources.file, "A YAML configuration file")->type_name("")->required();
  command->add_flag("--json", json, "Print the result as JSON");
  command->footer(example);
  return command;
}

CLI::App* add_health(CLI::App& app, HealthOptions& options) {
  CLI::App* command = app.add_subcommand("health", "Succeed if the broker answers a request");
  command
      ->add_option("--brokers", options.brokers, "Whom to ask (default: DAFTAR_BROKERS, or 127.0.0.1:9092)")
      ->type_name("HOST:PORT");
  command->add_option("--wait", options.wait, "Keep trying for this long, such as 30s")
      ->type_name("DURATION");
  command->add_flag("--json", options.json, "Print the result as JSON");
  command->footer("Example:\n  daftar health --brokers localhost:9092 --wait 30s");
  return command;
}

}  // namespace

int run(const Invocation& invocation) {
  CLI::App app{"Daftar, an event-log broker for Kafka clients.", "daftar"};
  app.set_version_flag("--version", "daftar " DAFTAR_VERSION, "Print the version and exit");
  // A missing command is not the parser's to report: it would say so of a misspelt one too.
  app.require_subcommand(0, 1);

  config::Sources sources{.environment = invocation.environment};
  HealthOptions health_options;
  bool json = false;
  const CLI::App* serve_command = add_serve(app, sources);
  const CLI::App* check_command = add_config_check(app, sources, json);
  const CLI::App* health_command = add_health(app, health_options);
  app.footer("Example:\n  daftar serve &\n  daftar health --wait 5s");

  try {
    // The parser takes them from the back.
    app.parse(std::vector(invocation.arguments.rbegin(), invocation.arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error, invocation.out, invocation.err) == 0 ? EXIT_SUCCESS : kUsageError;
  }
  if (serve_command->parsed()) return serve(sources);
  if (check_command->parsed()) return check_config(invocation, sources, json);
  if (health_command->parsed()) return check_health(invocation, health_options);
  invocation.err << app.help();
  return kUsageError;
}

}  // namespace daftar::cli
