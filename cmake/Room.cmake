# A room is a folder under src/ and include/daftar/, built as one library.
#
#   daftar_room(<name> [USES <room>...] [PUBLIC <library>...] [PRIVATE <library>...])
#
# A room may use only rooms declared before it, so the order of src/CMakeLists.txt is the layering.
function(daftar_room name)
  cmake_parse_arguments(ROOM "" "" "USES;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  add_library(daftar_${name} STATIC ${sources})
  target_include_directories(daftar_${name} PUBLIC "${PROJECT_SOURCE_DIR}/include")
  foreach(room IN LISTS ROOM_USES)
    if(NOT TARGET daftar_${room})
      message(FATAL_ERROR "Room ${name} may not use ${room}, which is not declared before it")
    endif()
    target_link_libraries(daftar_${name} PUBLIC daftar_${room})
  endforeach()
  target_link_libraries(daftar_${name} PUBLIC ${ROOM_PUBLIC} PRIVATE ${ROOM_PRIVATE})
endfunction()
