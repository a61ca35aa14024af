# Under libFuzzer each program fuzzes. In any other build it is a test that plays its seeds.
add_library(daftar_fuzz OBJECT support/entry.cpp)
target_include_directories(daftar_fuzz PUBLIC . .. "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(daftar_fuzz PUBLIC DAFTAR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(daftar_fuzz PUBLIC daftar_base)
if(DAFTAR_SANITIZE MATCHES fuzzer)
  target_link_options(daftar_fuzz INTERFACE -fsanitize=fuzzer)
else()
  target_sources(daftar_fuzz PRIVATE support/play_seeds.cpp)
endif()

add_library(daftar_fuzz_frames STATIC ../unit/protocol/samples.cpp)
target_link_libraries(daftar_fuzz_frames PRIVATE daftar_fuzz daftar_protocol)

add_library(daftar_fuzz_story STATIC support/story.cpp ../unit/broker/test_broker.cpp
                                     ../unit/broker/transactional_producer.cpp)
target_link_libraries(daftar_fuzz_story PRIVATE daftar_fuzz PUBLIC daftar_broker daftar_fakes)

function(daftar_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE daftar_fuzz ${ARGN})
  if(NOT DAFTAR_SANITIZE MATCHES fuzzer)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name})
  endif()
endfunction()

daftar_fuzzer(records daftar_record)
daftar_fuzzer(wire daftar_fuzz_frames)
daftar_fuzzer(config daftar_config)
daftar_fuzzer(stored daftar_fuzz_story)
daftar_fuzzer(broker daftar_fuzz_story daftar_fuzz_frames daftar_net)
daftar_fuzzer(text daftar_cli)
