# Script: writes OUTPUT, which defines embedded_files() from FILES under ROOT.

set(entries "")
foreach(file IN LISTS FILES)
  file(READ ${ROOT}/${file} text)
  string(APPEND entries "    {\"${file}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/embedded.hpp\"
using namespace std::string_view_literals;
std::span<const samebits::EmbeddedFile> samebits::embedded_files() {
  static constexpr EmbeddedFile files[] = {
${entries}  };
  return files;
}
")
