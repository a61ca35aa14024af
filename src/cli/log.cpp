#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "commands.h"
#include "context.h"
#include "daftar/broker/repair.h"
#include "daftar/server/repair.h"
#include "daftar/storage/backup.h"
#include "daftar/storage/posix_file_system.h"

// The commands that check, mend and copy a data directory.
namespace daftar::cli {
namespace {

namespace fs = std::filesystem;
using storage::PosixFileSystem;
using storage::Report;
using Role = PosixFileSystem::Role;

template <class Work>
Report using_directory(const std::string& directory, const Work& work) {
  try {
    return work();
  } catch (const storage::CannotOpen& error) {
    throw Failure(fmt::format("cannot use the data directory {}: {}", directory, error.what()));
  }
}

void show(Context& context, const std::string& directory, const Report& report, std::string_view status) {
  Table findings{{"FILE", "PARTITION", "FIRST-LOST", "LAST-LOST", "HARMLESS", "PROBLEM"}};
  for (const storage::Finding& each : report.findings) {
    const auto if_lost = [&](const Cell& cell) { return each.log.empty() ? Cell{} : cell; };
    findings.rows.push_back({each.file, if_lost(each.log), if_lost(each.from), if_lost(each.to - 1),
                             each.harmless, each.problem});
  }
  Description description{{{"DIRECTORY", directory},
                           {"STATUS", status},
                           {"PARTITIONS", report.logs},
                           {"SEGMENTS", report.segments},
                           {"BYTES", report.bytes}}};
  if (!report.aside.empty())
    description.facts.emplace_back("SET-ASIDE", (fs::path{directory} / report.aside).string());
  if (context.json()) description.facts.emplace_back("RETENTION-HELD", report.holds_deletions);
  if (context.json() || !findings.rows.empty())
    description.tables.emplace_back("FINDINGS", std::move(findings));
  context.print(std::vector{description});
  if (report.holds_deletions) {
    context.note(
        fmt::format("Some of the broker's own state was lost, so retention and compaction wait. Check the "
                    "configs, groups, users and ACLs, and then remove {}.",
                    (fs::path{directory} / storage::kHoldFile).string()));
  }
}

int conclude_check(Context& context, const std::string& directory, const Report& report) {
  show(context, directory, report, report.sound() ? "sound" : "damaged");
  if (report.sound()) return EXIT_SUCCESS;
  context.note(
      "`daftar log repair` keeps all that is sound, and gives up the offsets that are listed as lost.");
  return EXIT_FAILURE;
}

int run_verify(Context& context) {
  const std::string directory = context.args.text("DIR");
  PosixFileSystem file_system{directory, Role::kInspector};
  return conclude_check(context, directory,
                        using_directory(directory, [&] { return broker::verify(file_system); }));
}

int run_repair(Context& context) {
  const std::string directory = context.args.text("DIR");
  const Report report = using_directory(directory, [&] { return server::repair(directory); });
  show(context, directory, report, report.aside.empty() ? "sound" : "repaired");
  return EXIT_SUCCESS;
}

// Before anything is made there.
void check_target(const std::string& source, const std::string& target) {
  const fs::path outer = fs::canonical(source);
  const fs::path inner = fs::weakly_canonical(fs::absolute(target));
  if (std::ranges::mismatch(outer, inner).in1 == outer.end())
    throw Failure(fmt::format("{} is inside the data directory; name a place outside it", target));
  if (!fs::exists(inner)) return;
  PosixFileSystem existing{inner, Role::kOnlooker};
  storage::require_room_for_backup(existing);
}

int run_backup(Context& context) {
  const std::string source = context.args.text("DIR");
  const std::string target = context.args.text("TO");
  PosixFileSystem from{source, Role::kOnlooker};
  const Report report = using_directory(source, [&] {
    storage::require_data_directory(storage::unless_unfinished(from));
    check_target(source, target);
    PosixFileSystem to{target};
    storage::back_up(from, to);
    return broker::verify(to);
  });
  return conclude_check(context, target, report);
}

}  // namespace

Commands log_commands() {
  constexpr Option kDirectory = argument("DIR", "The data directory");
  return {
      {.name = "log",
       .summary = "Look into, check, mend and copy a data directory",
       .example = "daftar log verify /var/lib/daftar"},
      {.name = "log verify",
       .summary = "Find damage in a stopped broker's data",
       .details = "It reads every record and changes nothing. It fails if it finds damage that a start would "
                  "not mend.",
       .example = "daftar log verify /var/lib/daftar",
       .options = {kDirectory, kJson},
       .run = run_verify,
       .connects = false},
      {.name = "log repair",
       .summary = "Set damage aside, and say which offsets are gone",
       .details =
           "The broker must be stopped. Damaged files are moved to DIR/damaged, and all that is sound keeps "
           "its\n"
           "offset. If a repair is cut short, run it again. To see what it would give up, run `log verify`.",
       .example = "daftar log repair /var/lib/daftar",
       .options = {kDirectory, kJson},
       .run = run_repair,
       .connects = false},
      {.name = "log backup",
       .summary = "Copy a broker's data as of one moment, while it runs",
       .details = "The copy is verified, and is itself a data directory: to restore, start a broker on it.",
       .example = "daftar log backup /var/lib/daftar /mnt/backups/monday",
       .options = {kDirectory, argument("TO", "A new or empty directory"), kJson},
       .run = run_backup,
       .connects = false}};
}

}  // namespace daftar::cli
