#include "daftar/security/users.h"

#include <algorithm>

namespace daftar::security {
namespace {

constexpr Mechanism kKeyedHash = Mechanism::kScramSha512;
constexpr std::size_t kMostShapes = 16;

// Some clients make their salts of text.
constexpr std::string_view kBase62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kBase36 = kBase62.substr(0, 36);

Bytes keyed(ByteView secret, std::string_view purpose, std::string_view user, const Shape& shape) {
  return hmac(kKeyedHash, secret,
              fmt::format("{} {} {} {} {} {}", purpose, raw(shape.hash), shape.iterations, shape.salt_size,
                          shape.salt_letters.size(), user));
}

}  // namespace

Shape Shape::of(const Verifier& verifier) {
  Shape shape{verifier.mechanism, verifier.iterations, verifier.salt.size()};
  for (const std::string_view letters : {kBase62, kBase36}) {
    if (verifier.salt.find_first_not_of(letters) == Bytes::npos) shape.salt_letters = letters;
  }
  return shape;
}

Bytes derived_salt(ByteView secret, std::string_view user, const Shape& shape) {
  Bytes salt;
  while (salt.size() < shape.salt_size)
    salt += keyed(secret, fmt::format("salt{}", salt.size()), user, shape);
  salt.resize(shape.salt_size);
  if (shape.salt_letters.empty()) return salt;
  for (char& byte : salt)
    byte = shape.salt_letters[static_cast<unsigned char>(byte) % shape.salt_letters.size()];
  return salt;
}

// Each shape draws a lot and the highest wins, so that a new shape changes few of the decoys.
Verifier decoy(ByteView secret, std::string_view user, Mechanism mechanism,
               const std::vector<Shape>& shapes) {
  Shape chosen{is_scram(mechanism) ? mechanism : Mechanism::kScramSha256};
  Bytes highest;
  for (const Shape& shape : shapes) {
    if (Bytes lot = keyed(secret, "lot", user, shape); lot > highest) {
      highest = std::move(lot);
      chosen = shape;
    }
  }
  // No client's key is known to hash to zeros.
  const Bytes zeros(digest_size(chosen.hash), '\0');
  return {chosen.hash, derived_salt(secret, user, chosen), chosen.iterations, zeros, zeros};
}

const Verifier* Users::User::verifier_for(Mechanism mechanism) const {
  const auto found = is_scram(mechanism) ? verifiers.find(mechanism) : verifiers.begin();
  return found == verifiers.end() ? nullptr : &found->second;
}

void Users::count_shapes(const User& user, int change) {
  for (const Mechanism mechanism : kMechanisms) {
    const Verifier* verifier = user.verifier_for(mechanism);
    if (verifier == nullptr) continue;
    const std::pair key{mechanism, Shape::of(*verifier)};
    shapes_[key] += change;
    if (shapes_[key] == 0) shapes_.erase(key);
  }
}

void Users::put(const std::string& name, const Verifier& verifier, Origin origin) {
  User& user = users_[name];
  count_shapes(user, -1);
  user.origin = origin;
  user.verifiers[verifier.mechanism] = verifier;
  count_shapes(user, 1);
}

void Users::remove(const std::string& name, Mechanism mechanism) {
  const auto found = users_.find(name);
  if (found == users_.end()) return;
  count_shapes(found->second, -1);
  found->second.verifiers.erase(mechanism);
  count_shapes(found->second, 1);
  if (found->second.verifiers.empty()) users_.erase(found);
}

void Users::remove_declared() {
  std::erase_if(users_, [this](const auto& entry) {
    if (entry.second.origin == Origin::kDeclared) count_shapes(entry.second, -1);
    return entry.second.origin == Origin::kDeclared;
  });
}

const Users::User* Users::find(std::string_view name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : &found->second;
}

std::vector<Shape> Users::shapes(Mechanism mechanism) const {
  std::vector<Shape> found;
  for (const auto& [key, count] : shapes_) {
    if (key.first == mechanism && found.size() < kMostShapes) found.push_back(key.second);
  }
  return found;
}

}  // namespace daftar::security
