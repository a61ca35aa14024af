find_package(benchmark REQUIRED)

file(GLOB load_sources CONFIGURE_DEPENDS load/*.cpp)
add_executable(daftar-load ${load_sources})
target_link_libraries(daftar-load PRIVATE daftar_client daftar_record CLI11::CLI11 OpenSSL::SSL)

file(GLOB micro_sources CONFIGURE_DEPENDS micro/*.cpp)
add_executable(daftar-micro ${micro_sources})
target_link_libraries(daftar-micro PRIVATE daftar_broker benchmark::benchmark_main)
