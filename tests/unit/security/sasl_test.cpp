#include "daftar/security/sasl.h"

#include <gmock/gmock.h>

namespace daftar::security {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

Verifier verifier_for(Mechanism mechanism, std::string_view password, const Bytes& salt = "salt") {
  return Verifier::of(mechanism, salt, kLeastIterations,
                      salt_password(mechanism, password, salt, kLeastIterations));
}

// The last message of a client that sends `nonce` back.
Bytes last_message(std::string_view password, ByteView challenge, std::string_view nonce) {
  constexpr Mechanism kHash = Mechanism::kScramSha256;
  const Bytes unproved = fmt::format("c=biws,r={}", nonce);
  Bytes proof = hmac(kHash, salt_password(kHash, password, "salt", kLeastIterations), "Client Key");
  const Bytes mask =
      hmac(kHash, digest(kHash, proof), fmt::format("n=shop,r=mine,{},{}", challenge, unproved));
  for (std::size_t i = 0; i < proof.size(); ++i) proof[i] = static_cast<char>(proof[i] ^ mask[i]);
  return fmt::format("{},p={}", unproved, to_base64(proof));
}

TEST(Scram, BothEndsSayWhatRfc7677Shows) {
  ScramClient client{Mechanism::kScramSha256, "user", "pencil", "rOprNGfwEbeRWgbNEkqO"};
  ScramServer server;
  EXPECT_EQ(client.first(), "n,,n=user,r=rOprNGfwEbeRWgbNEkqO");
  EXPECT_EQ(server.begin(client.first()).value(), "user");
  const Bytes challenge = server.challenge(
      verifier_for(Mechanism::kScramSha256, "pencil", *from_base64("W22ZaJ0SNY7soEsUEjb6gQ==")),
      "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0");
  const Bytes last = client.prove(challenge).value();
  EXPECT_THAT(last, HasSubstr(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="));
  const Bytes signature = server.finish(last).value();
  EXPECT_EQ(signature, "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
  EXPECT_TRUE(client.confirm(signature));
  EXPECT_FALSE(client.confirm("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="));
}

TEST(Scram, OnlyTheRightPasswordLogsIn) {
  for (const Mechanism mechanism : kScramMechanisms) {
    for (const std::string password : {"sésame", "sesame"}) {
      ScramClient client{mechanism, "a,b=2C", password};
      ScramServer server;
      EXPECT_EQ(server.begin(client.first()).value(), "a,b=2C");
      const Verifier verifier = verifier_for(mechanism, "sésame");
      EXPECT_EQ(server.finish(client.prove(server.challenge(verifier)).value()).has_value(),
                password == "sésame");
      EXPECT_EQ(verifier.accepts(password), password == "sésame");
    }
  }
}

TEST(Scram, TakesTheNonceOnceOrWithTheClientsPartTwiceAndNoOtherWay) {
  ScramServer server;
  ASSERT_TRUE(server.begin("n,,n=shop,r=mine"));
  const Bytes challenge = server.challenge(verifier_for(Mechanism::kScramSha256, "right"), "yours");
  for (const char* nonce : {"mineyours", "minemineyours"}) {
    EXPECT_TRUE(server.finish(last_message("right", challenge, nonce))) << nonce;
    EXPECT_FALSE(server.finish(last_message("wrong", challenge, nonce))) << nonce;
  }
  for (const char* nonce : {"", "mine", "yours", "xmineyours", "mineyoursx", "minemineminemineyours"}) {
    EXPECT_FALSE(server.finish(last_message("right", challenge, nonce))) << nonce;
  }
}

TEST(Scram, RefusesMalformedMessages) {
  for (const char* first : {"", "n", "n,,", "n,,n=a", "n,,n=,r=x", "n,,n=a,r=", "n,,n=a=b,r=x",
                            "n,,m=e,n=a,r=x", "p=tls-unique,,n=a,r=x", "n,a=b,n=a,r=x"}) {
    EXPECT_FALSE(ScramServer{}.begin(first)) << first;
  }
  EXPECT_TRUE(ScramServer{}.begin("y,a=a,n=a,r=x,extension=1"));

  ScramServer server;
  ASSERT_TRUE(server.begin("n,,n=shop,r=mine"));
  const Bytes last = last_message(
      "right", server.challenge(verifier_for(Mechanism::kScramSha256, "right"), "yours"), "mineyours");
  for (std::size_t size = 0; size < last.size(); ++size)
    EXPECT_FALSE(server.finish(last.substr(0, size))) << size;
}

TEST(Scram, AClientRefusesAChallengeThatWouldWeakenOrStallIt) {
  for (const char* challenge :
       {"", "r=mine,s=c2FsdA==,i=4096", "r=other,s=c2FsdA==,i=4096", "r=mine2,s=!,i=4096",
        "r=mine2,s=c2FsdA==,i=1", "r=mine2,s=c2FsdA==,i=2000000000"}) {
    EXPECT_FALSE((ScramClient{Mechanism::kScramSha256, "a", "b", "mine"}.prove(challenge))) << challenge;
  }
}

TEST(Plain, NobodyActsAsAnother) {
  EXPECT_EQ(read_plain_token(plain_token({"shop", "secret"})).value().password, "secret");
  EXPECT_EQ(read_plain_token("shop\0shop\0secret"s).value().user, "shop");
  for (const Bytes& token : {"admin\0shop\0secret"s, "\0shop\0"s, "\0\0secret"s, "\0shop\0secret\0"s, ""s}) {
    EXPECT_FALSE(read_plain_token(token));
  }
}

}  // namespace
}  // namespace daftar::security
