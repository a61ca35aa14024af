#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daftar/security/rules.h"
#include "daftar/security/sasl.h"

namespace daftar::security {

// What a stranger can learn of a verifier, from a SCRAM challenge or from the time that PLAIN takes.
struct Shape {
  Mechanism hash{};
  std::int32_t iterations = kLeastIterations;
  std::size_t salt_size = 32;
  std::string_view salt_letters;  // Empty for any bytes.

  static Shape of(const Verifier& verifier);
  auto operator<=>(const Shape&) const = default;
};

// A salt that is always the same for one user and secret, and cannot be told from a random one.
Bytes derived_salt(ByteView secret, std::string_view user, const Shape& shape);

// Stands in for a user who does not exist, and accepts no password. It is the same at each attempt, and
// takes one of the shapes that real verifiers have.
Verifier decoy(ByteView secret, std::string_view user, Mechanism mechanism, const std::vector<Shape>& shapes);

// Those who can log in with a password.
class Users {
 public:
  struct User {
    Origin origin{};
    std::map<Mechanism, Verifier> verifiers;  // Never empty.

    // PLAIN is checked against either kind. Null if there is none.
    const Verifier* verifier_for(Mechanism mechanism) const;
  };
  using All = std::map<std::string, User, std::less<>>;

  void put(const std::string& name, const Verifier& verifier, Origin origin);
  void remove(const std::string& name, Mechanism mechanism);
  void remove_declared();

  const All& all() const { return users_; }
  const User* find(std::string_view name) const;
  // Some of those that a login by this mechanism may meet.
  std::vector<Shape> shapes(Mechanism mechanism) const;

 private:
  void count_shapes(const User& user, int change);

  All users_;
  std::map<std::pair<Mechanism, Shape>, int> shapes_;
};

}  // namespace daftar::security
