# cmake -DFILES=A;B -DOUTPUT=FILE -P embed.cmake: writes the source that defines page_files().

set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" content)
  string(APPEND entries "    PageFile{\"${name}\", R\"page_file(${content})page_file\"},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"agent/console/page_files.h\"

#include <array>

namespace poolwatch::agent {

std::span<const PageFile> page_files() {
  static const std::array files = {
${entries}  };
  return files;
}

}  // namespace poolwatch::agent
")
