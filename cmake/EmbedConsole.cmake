# Writes the source file that holds the console's files, as src/http/assets.h declares them.
#
#   cmake -DFOLDER=<folder> -DFILES=<path under it>[;...] -DOUTPUT=<file> -P EmbedConsole.cmake

set(rows "")
foreach(path IN LISTS FILES)
  file(READ "${FOLDER}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "      {\"${path}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"assets.h\"

std::span<const daftar::http::Asset> daftar::http::assets() {
  using namespace std::string_view_literals;
  static constexpr Asset kAll[]{
${rows}  };
  return kAll;
}
")
