#include "commands.h"
#include "context.h"

// The commands that read a broker's configuration.
namespace daftar::cli {
namespace {

int run_serve(Context& context) {
  const Arguments& args = context.args;
  return serve({.file = args.find("--config"),
                .environment = context.invocation.environment,
                .data_dir = args.find("--data-dir"),
                .listen = args.find("--listen"),
                .http = args.find("--http"),
                .set = args.all("--set")});
}

int run_check(Context& context) {
  return check_config(context.invocation,
                      {.file = context.args.find("FILE"),
                       .environment = context.invocation.environment,
                       .elsewhere = !context.args.flag("--strict")},
                      context.json());
}

}  // namespace

Commands serve_commands() {
  return {
      {.name = "serve",
       .summary = "Run the broker until SIGTERM or Ctrl-C",
       .details = "A flag beats the environment (DAFTAR_NUM_PARTITIONS=3), which beats the file.",
       .example = "daftar serve --data-dir /var/lib/daftar --set num.partitions=3 --set log.retention.ms=2d",
       .options = {{"--config", "FILE", "A YAML configuration file"},
                   {"--data-dir", "DIR", "Where to store everything", "./data"},
                   {"--listen", "HOST:PORT", "The one address to listen on", "127.0.0.1:9092"},
                   {"--http", "HOST:PORT|off", "Where to serve health, metrics and the console",
                    "127.0.0.1:9644"},
                   many({"--set", "KEY=VALUE", "A setting, by Kafka's name for it"})},
       .run = run_serve,
       .connects = false}};
}

Commands config_commands() {
  constexpr std::string_view kExample = "daftar config check config/production.yaml";
  return {{.name = "config", .summary = "Work with configuration files", .example = kExample},
          {.name = "config check",
           .summary = "Show what `serve` would make of a file and the environment",
           .example = kExample,
           .options = {argument("FILE", "A YAML configuration file"),
                       {"--strict", "", "Fail for a missing certificate or password, as `serve` would here"},
                       kJson},
           .run = run_check,
           .connects = false}};
}

}  // namespace daftar::cli
