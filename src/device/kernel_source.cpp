#include "device/kernel_source.hpp"

#include <filesystem>
#include <set>
#include <sstream>

#include "core/embedded.hpp"
#include "core/sha256.hpp"
#include "core/text.hpp"
#include "device/compile_options.hpp"

namespace samebits {
namespace {

/// Appends a file, with each quoted include in its place. Every file goes in once.
void expand(const std::string& path, const Kernel& kernel, std::set<std::string>& seen,
            std::string& source) {
  if (!seen.insert(path).second) return;
  constexpr std::string_view kInclude = "#include \"";
  std::istringstream lines{path == "generated" ? kernel.generated
                                               : std::string(embedded_text(path))};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kInclude)) {
      expand(line.substr(kInclude.size(), line.rfind('"') - kInclude.size()), kernel, seen, source);
    } else if (line != "#pragma once") {
      source += line + '\n';
    }
  }
}

}  // namespace

std::string Kernel::name() const { return std::filesystem::path(file).stem(); }

std::string kernel_source(const Kernel& kernel, const DeviceTraits& traits) {
  std::string source =
      concat("#define SB_DEVICE 1\n#define SB_GROUP_SIZE ", kGroupSize, "\n#define SB_FLOAT64 ",
             traits.float64, "\n#define SB_EXACT_DIVISION ", traits.exact_division, '\n');
  for (const auto& [name, value] : kernel.constants)
    source += concat("#define ", name, ' ', value, '\n');
  std::set<std::string> seen;
  expand(traits.language == Language::cuda ? "device/prelude_cuda.cl" : "device/prelude_opencl.cl",
         kernel, seen, source);
  expand(std::string(kernel.file), kernel, seen, source);
  return source;
}

std::string kernel_hash() {
  Sha256 hash;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.path.ends_with(".txt")) hash.add(file.text);
  }
  hash.add(join(nvrtc_options(0), " ") + opencl_options(true));
  return hash.finish().substr(0, 16);
}

}  // namespace samebits
