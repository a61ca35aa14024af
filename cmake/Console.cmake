# Builds the files under console/ into the room `http`, as they are.

set(folder "${PROJECT_SOURCE_DIR}/console")
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${folder}"
     "${folder}/*.html" "${folder}/*.css" "${folder}/*.js" "${folder}/*.svg")
list(TRANSFORM files PREPEND "${folder}/" OUTPUT_VARIABLE paths)

set(script "${CMAKE_CURRENT_LIST_DIR}/EmbedConsole.cmake")
set(source "${CMAKE_CURRENT_BINARY_DIR}/console_assets.cpp")
add_custom_command(
  OUTPUT "${source}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DFILES=${files}" "-DOUTPUT=${source}" -P "${script}"
  DEPENDS "${script}" ${paths}
  COMMENT "Embedding the console"
  VERBATIM)
target_sources(daftar_http PRIVATE "${source}")
set_source_files_properties("${source}" PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/src/http")
