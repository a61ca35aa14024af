find_package(GTest REQUIRED)

# One test program for each folder under unit/, linked to the room of that name and to the fakes.
file(GLOB fakes CONFIGURE_DEPENDS support/*.cpp)
add_library(daftar_fakes STATIC ${fakes})
target_include_directories(daftar_fakes PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(daftar_fakes PUBLIC daftar_base GTest::gmock)

file(GLOB rooms CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/unit" unit/*)
foreach(room IN LISTS rooms)
  file(GLOB sources CONFIGURE_DEPENDS unit/${room}/*.cpp)
  add_executable(${room}_test ${sources})
  target_link_libraries(${room}_test PRIVATE daftar_${room} daftar_fakes GTest::gmock_main)
  target_compile_options(${room}_test PRIVATE -O0) # Test bodies take longer to optimise than to run.
  target_compile_definitions(${room}_test PRIVATE DAFTAR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${room} COMMAND ${room}_test --gtest_brief=1)
endforeach()
target_include_directories(queue_test PRIVATE "${PROJECT_SOURCE_DIR}/src/queue")
target_include_directories(cli_test PRIVATE "${PROJECT_SOURCE_DIR}/src/cli")

add_subdirectory(simulation)
add_subdirectory(fuzz)
