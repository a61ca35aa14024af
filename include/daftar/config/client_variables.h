#pragma once

#include <array>
#include <string_view>

// The environment of the client commands. A broker that is started in it passes over these.
namespace daftar::config {

inline constexpr std::string_view kBrokersVariable = "DAFTAR_BROKERS";
inline constexpr std::string_view kTlsVariable = "DAFTAR_TLS";
inline constexpr std::string_view kTlsCaVariable = "DAFTAR_TLS_CA";
inline constexpr std::string_view kTlsCertVariable = "DAFTAR_TLS_CERT";
inline constexpr std::string_view kTlsKeyVariable = "DAFTAR_TLS_KEY";
inline constexpr std::string_view kUserVariable = "DAFTAR_USER";
inline constexpr std::string_view kPasswordVariable = "DAFTAR_PASSWORD";
inline constexpr std::string_view kPasswordFileVariable = "DAFTAR_PASSWORD_FILE";
inline constexpr std::string_view kMechanismVariable = "DAFTAR_SASL_MECHANISM";

inline constexpr std::array kClientVariables{kBrokersVariable,  kTlsVariable,          kTlsCaVariable,
                                             kTlsCertVariable,  kTlsKeyVariable,       kUserVariable,
                                             kPasswordVariable, kPasswordFileVariable, kMechanismVariable};

}  // namespace daftar::config
