file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(daftar-sim ${sources})
target_include_directories(daftar-sim PRIVATE .)
target_link_libraries(daftar-sim PRIVATE daftar_broker daftar_fakes CLI11::CLI11)
# Every lock that the broker takes is a point at which world/preemption.cpp may stop it.
target_link_options(daftar-sim PRIVATE
  LINKER:--wrap=pthread_mutex_lock,--wrap=pthread_rwlock_rdlock,--wrap=pthread_rwlock_wrlock)

add_test(NAME simulation COMMAND daftar-sim --seed 1 --seeds 3000 --seconds 60)
