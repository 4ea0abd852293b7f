#include "module.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>

#include "fault.hpp"

namespace standin {
namespace {

namespace fs = std::filesystem;

/// The promise in device/driver.hpp, which is stricter than CUDA's 48 KiB.
constexpr std::size_t kMostSharedBytes = std::size_t{32} << 10;

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const std::size_t found = text.find(before);
  if (found == std::string::npos) return {};
  const std::size_t start = found + before.size();
  return text.substr(start, text.find(after, start) - start);
}

/// From lines such as ".param .align 8 .b8 name[616]," and ".param .u64 name".
std::vector<std::size_t> parameters_in(const std::string& list) {
  std::vector<std::size_t> sizes;
  std::istringstream lines(list);
  for (std::string line; std::getline(lines, line, ',');) {
    const std::string array = between(line, "[", "]");
    const std::size_t bits = line.find_first_of("0123456789");
    sizes.push_back(array.empty() ? std::stoul(line.substr(bits)) / 8 : std::stoul(array));
  }
  return sizes;
}

std::size_t shared_bytes_in(const std::string& log) {
  const std::size_t end = log.find(" bytes smem");
  return end == std::string::npos ? 0 : std::stoul(log.substr(log.rfind(' ', end - 1)));
}

std::string hash_of(const std::string& text) {
  return std::to_string(std::hash<std::string>()(text));
}

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

/// The sanitizer options only insert calls, which accesses.cpp answers; no runtime is linked.
/// STANDIN_HOST_FLAGS lets a test spoil the arithmetic.
const StandinKernel* build_for_host(const std::string& source, const std::string& name) {
  const fs::path headers = STANDIN_SOURCE_DIR;
  const fs::path folder = STANDIN_BINARY_DIR;
  const std::string text = source + "\nSTANDIN_EXPORT(" + name + ")\n";
  const std::string command =
      "'" STANDIN_COMPILER
      "' -std=c++17 -O1 -w -shared -fPIC -nostdlib -fno-exceptions -fno-strict-aliasing -fwrapv "
      "-fsigned-char -ffp-contract=off -fsanitize=thread,alignment -Wl,-Bsymbolic,--no-undefined " +
      setting("STANDIN_HOST_FLAGS") + " -include '" + (headers / "cuda_on_host.hpp").string() +
      "' -x c++ - -x none '" + (folder / "libcuda.so.1").string() + "' -lm -lc -lgcc";
  const fs::path library = folder / "kernels" /
                           hash_of(command + text + contents_of(headers / "cuda_on_host.hpp") +
                                   contents_of(headers / "kernel_interface.hpp"));
  if (!fs::exists(library)) {
    fs::create_directories(library.parent_path());
    const std::string draft = library.string() + '.' + std::to_string(getpid());
    FILE* compiler = popen((command + " -o '" + draft + "'").c_str(), "w");
    require(compiler != nullptr, "the host compiler did not start");
    std::fputs(text.c_str(), compiler);
    if (pclose(compiler) != 0) fault(name + " does not build with cuda_on_host.hpp");
    fs::rename(draft, library);
  }
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fault(dlerror());
  return static_cast<const StandinKernel*>(dlsym(handle, "standin_kernel"));
}

void record(const std::string& file, const std::string& bytes, std::ios::openmode mode) {
  const fs::path folder = setting("STANDIN_RECORD");
  if (!folder.empty()) std::ofstream(folder / file, mode) << bytes;
}

}  // namespace

Module::Module(const Image& image, int on_device)
    : device(on_device),
      name(between(image.ptx, ".entry ", "(")),
      label(name + '-' + hash_of(image.source)),
      parameter_bytes(parameters_in(between(image.ptx, ".entry " + name + '(', ")"))),
      most_threads(image.ptx.find(".maxntid") == std::string::npos
                       ? 1024
                       : std::stoi(between(image.ptx, ".maxntid", "\n"))),
      on_host(build_for_host(image.source, name)) {
  if (between(image.ptx, ".target ", "\n") != "sm_90") fault(name + " is for another architecture");
  if (shared_bytes_in(image.log) > kMostSharedBytes) fault(name + " has too much shared memory");
  if (std::reduce(parameter_bytes.begin(), parameter_bytes.end()) != on_host->argument_bytes)
    fault("NVRTC and the host compiler disagree on the size of the parameters of " + name);
  record(label + ".image", image.bytes(), std::ios::binary);
}

void Module::record_launch() const { record("launches", label + '\n', std::ios::app); }

}  // namespace standin
