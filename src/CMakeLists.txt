# Debian's libspdlog carries an older fmt, whose `{:?}` aborts on text that ends inside a UTF-8 character.
daftar_room(base PUBLIC Boost::headers fmt::fmt tl::expected Threads::Threads
                 PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog_header_only PkgConfig::isal)
daftar_room(config USES base PRIVATE yaml-cpp PkgConfig::re2)
daftar_room(protocol USES base)
daftar_room(record USES base PRIVATE PkgConfig::isal PkgConfig::lz4 PkgConfig::zstd Snappy::snappy ZLIB::ZLIB)
daftar_room(storage USES record PRIVATE PkgConfig::xxhash)
daftar_room(partition USES config storage)
daftar_room(replay USES partition)
daftar_room(catalog USES replay)
daftar_room(security USES replay PRIVATE OpenSSL::Crypto)
daftar_room(group USES protocol replay PRIVATE PkgConfig::re2)
daftar_room(txn USES group)
daftar_room(queue USES catalog protocol)
daftar_room(broker USES queue security txn PRIVATE nlohmann_json::nlohmann_json)
daftar_room(net USES broker PUBLIC OpenSSL::SSL)
daftar_room(http USES net PRIVATE Boost::url nlohmann_json::nlohmann_json PkgConfig::prometheus)
daftar_room(server USES http)
daftar_room(client USES group security PRIVATE OpenSSL::SSL)
daftar_room(cli USES client server PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

target_compile_definitions(daftar_base PUBLIC DAFTAR_VERSION="${PROJECT_VERSION}")

include(Console)

add_executable(daftar main.cpp)
target_link_libraries(daftar PRIVATE daftar_cli)
