#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "commands.h"
#include "context.h"
#include "daftar/client/access_admin.h"
#include "daftar/config/text.h"
#include "text_file.h"

namespace daftar::cli {
namespace {

std::string new_password(Context& context) {
  std::optional<std::string> password = context.args.find("--new-password");
  if (!password) {
    password = std::string{without_mark(context.ask("New password: ", true).value_or(""), "the password")};
    if (::isatty(context.invocation.in) == 1 && context.ask("Once more: ", true) != password)
      throw Failure("the two passwords differ");
  }
  if (password->empty()) throw Misuse("the new password is empty; give it on standard input, or with -p");
  return *password;
}

int create_user(Context& context) {
  const Arguments& args = context.args;
  client::Cluster& cluster = context.cluster();
  const std::string user = args.text("USER");
  std::vector<Mechanism> wanted{kScramMechanisms.begin(), kScramMechanisms.end()};
  if (args.has("--mechanism")) wanted = {kScramMechanisms.at(args.choice("--mechanism"))};

  const std::vector<Mechanism> had = list_users(cluster)[user];
  if (!had.empty() && !args.flag("--replace")) {
    throw Failure(
        fmt::format("user {} exists already. To give it a new password, add --replace", config::quote(user)));
  }
  const std::string password = new_password(context);
  return act_on_each(context, "USER", {user}, [&](const std::string& name) {
    for (const Mechanism mechanism : wanted) set_credential(cluster, name, mechanism, password);
    // Or the old password would still work.
    for (const Mechanism mechanism : had) {
      if (std::ranges::count(wanted, mechanism) == 0) delete_credential(cluster, name, mechanism);
    }
  });
}

int print_users(Context& context) {
  Table table{{"USER", "MECHANISMS"}};
  for (const auto& [user, mechanisms] : list_users(context.cluster())) {
    Cell::Words names;
    for (const Mechanism mechanism : mechanisms) names.emplace_back(name_of(mechanism));
    table.rows.push_back({user, names});
  }
  context.print(table);
  return EXIT_SUCCESS;
}

int remove_users(Context& context) {
  const std::vector<std::string> names = distinct(context.args.all("USER"));
  const auto users = list_users(context.cluster());
  for (const std::string& name : names) {
    if (!users.contains(name))
      throw Failure(
          fmt::format("user {} does not exist. `daftar user list` shows those that do", config::quote(name)));
  }
  context.confirm(fmt::format("Delete {}?", fmt::join(names, ", ")));
  return act_on_each(context, "USER", names, [&](const std::string& name) {
    for (const Mechanism mechanism : users.at(name)) delete_credential(context.cluster(), name, mechanism);
  });
}

}  // namespace

Commands user_commands() {
  return {
      {.name = "user", .summary = "Manage who can log in", .example = "daftar user create shop"},
      {.name = "user create",
       .summary = "Create a user",
       .details =
           "The password is asked for, or read from standard input. The broker is sent only a salted hash.",
       .example = "daftar user create shop < shop-password.txt",
       .options = {argument("USER", "The new user's name"),
                   {"-p,--new-password", "TEXT", "The password; other users can see a flag"},
                   // In the order of kScramMechanisms.
                   {"--mechanism", "NAME", "Only one of the two", {}, {}, "SCRAM-SHA-256,SCRAM-SHA-512"},
                   {"--replace", "", "Change the password if the user exists"}},
       .run = create_user},
      {.name = "user list",
       .summary = "List users",
       .example = "daftar user list",
       .run = print_users,
       .alias = "ls"},
      {.name = "user delete",
       .summary = "Delete users; their ACLs stay",
       .example = "daftar user delete shop --yes",
       .options = {many(argument("USER", "One or more")), kYes},
       .run = remove_users}};
}

}  // namespace daftar::cli
