// Compiles with the real NVRTC and the caller's options, and returns an Image as the machine code.

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <iterator>
#include <mutex>
#include <set>
#include <sstream>
#include <vector>

#include "fault.hpp"
#include "image_cache.hpp"

namespace {

using standin::fault;
using standin::setting;

void* real_symbol(const char* name) {
  static void* const library = [] {
    // NVRTC opens its built-ins by bare name, which fails off the loader's path.
    dlopen(STANDIN_NVRTC_BUILTINS, RTLD_NOW | RTLD_LOCAL);
    return dlopen(STANDIN_NVRTC, RTLD_NOW | RTLD_LOCAL);
  }();
  if (library == nullptr) fault(dlerror());
  return dlsym(library, name);
}

#define REAL(name) reinterpret_cast<decltype(&(name))>(real_symbol(#name))

struct Program {
  std::string name;
  standin::Image image;
};

Program& unwrap(nvrtcProgram program) { return *std::bit_cast<Program*>(program); }

template <class GetSize, class Get>
std::string text_of(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  get_size(program, &size);
  std::vector<char> text(size + 1);
  get(program, text.data());
  return text.data();
}

/// STANDIN_EDIT, as "old=>new", plants a fault in kernel text or in an option.
std::string edited(std::string source) {
  const std::string edit = setting("STANDIN_EDIT");
  if (edit.empty()) return source;
  const std::string old = edit.substr(0, edit.find("=>"));
  const std::size_t place = source.find(old);
  if (place != std::string::npos) source.replace(place, old.size(), edit.substr(old.size() + 2));
  return source;
}

/// STANDIN_MEET names kernels, each of which is compiled only once all of them are being compiled.
void meet_the_others(const std::string& name) {
  static std::istringstream text(setting("STANDIN_MEET"));
  static const std::set<std::string> expected(std::istream_iterator<std::string>(text), {});
  static std::set<std::string> arrived;
  static std::mutex mutex;
  static std::condition_variable another_arrived;
  if (!expected.contains(name)) return;
  std::unique_lock lock(mutex);
  standin::require(arrived.insert(name).second, "a kernel was compiled twice");
  another_arrived.notify_all();
  // The limit only turns a hang into a failure.
  standin::require(
      another_arrived.wait_for(lock, std::chrono::minutes(1), [] { return arrived == expected; }),
      "kernels were compiled one at a time");
}

/// The assembler takes as long again, and only its log is of use. STANDIN_NO_ASSEMBLER skips it.
std::vector<std::string> real_options(const std::string& given) {
  std::istringstream text(given);
  std::vector<std::string> options(std::istream_iterator<std::string>(text), {});
  const auto target = std::ranges::find_if(
      options, [](const std::string& option) { return option.find("=sm_") != std::string::npos; });
  if (target == options.end()) return options;
  if (setting("STANDIN_NO_ASSEMBLER").empty()) {
    options.emplace_back("--ptxas-options=-v");
  } else {
    target->replace(target->find("=sm_"), std::strlen("=sm_"), "=compute_");
  }
  return options;
}

nvrtcResult compile(Program& program, const std::vector<const char*>& options) {
  nvrtcProgram real = nullptr;
  standin::Image& image = program.image;
  REAL(nvrtcCreateProgram)(&real, image.source.c_str(), program.name.c_str(), 0, nullptr, nullptr);
  const nvrtcResult result = REAL(nvrtcCompileProgram)(real, std::ssize(options), options.data());
  image.ptx = text_of(real, REAL(nvrtcGetPTXSize), REAL(nvrtcGetPTX));
  image.log = text_of(real, REAL(nvrtcGetProgramLogSize), REAL(nvrtcGetProgramLog));
  REAL(nvrtcDestroyProgram)(&real);
  return result;
}

/// The library's name alone may stay the same through an upgrade.
std::string compiler_identity() {
  const std::filesystem::path library = std::filesystem::canonical(STANDIN_NVRTC);
  return library.string() + ' ' + std::to_string(std::filesystem::file_size(library));
}

nvrtcResult give_size(const std::string& text, std::size_t* size) {
  *size = text.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult give(const std::string& text, char* place) {
  std::memcpy(place, text.c_str(), text.size() + 1);
  return NVRTC_SUCCESS;
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) { return REAL(nvrtcVersion)(major, minor); }

const char* nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }

/// With STANDIN_NVRTC_KNOWS, it claims that architecture alone.
nvrtcResult nvrtcGetNumSupportedArchs(int* numArchs) {
  *numArchs = 1;
  return setting("STANDIN_NVRTC_KNOWS").empty() ? REAL(nvrtcGetNumSupportedArchs)(numArchs)
                                                : NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* supportedArchs) {
  const std::string known = setting("STANDIN_NVRTC_KNOWS");
  if (known.empty()) return REAL(nvrtcGetSupportedArchs)(supportedArchs);
  *supportedArchs = std::stoi(known);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* prog, const char* src, const char* name,
                               int numHeaders, const char* const* /*headers*/,
                               const char* const* /*includeNames*/) {
  standin::require(numHeaders == 0, "the wrapper of NVRTC takes no headers");
  meet_the_others(name);
  *prog = reinterpret_cast<nvrtcProgram>(new Program{name, {{}, edited(src), {}, {}}});
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* prog) {
  delete &unwrap(*prog);
  *prog = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char* const* options) {
  standin::Image& image = unwrap(prog).image;
  for (int index = 0; index < numOptions; ++index) image.options += edited(options[index]) + ' ';
  const std::vector<std::string> chosen = real_options(image.options);
  std::vector<const char*> words;
  std::string line;
  for (const std::string& option : chosen) {
    words.push_back(option.c_str());
    line += option + ' ';
  }
  const standin::CachedImage cached(compiler_identity(), line, image.source);
  if (const auto kept = cached.read()) {
    image.ptx = kept->ptx;
    image.log = kept->log;
    return NVRTC_SUCCESS;
  }
  const nvrtcResult result = compile(unwrap(prog), words);
  if (result == NVRTC_SUCCESS) cached.write(image);
  return result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, std::size_t* logSizeRet) {
  return give_size(unwrap(prog).image.log, logSizeRet);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char* log) {
  return give(unwrap(prog).image.log, log);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, std::size_t* ptxSizeRet) {
  return give_size(unwrap(prog).image.ptx, ptxSizeRet);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char* ptx) { return give(unwrap(prog).image.ptx, ptx); }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, std::size_t* cubinSizeRet) {
  const standin::Image& image = unwrap(prog).image;
  standin::require(image.options.find("=sm_") != std::string::npos, "NVRTC made no machine code");
  *cubinSizeRet = image.bytes().size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char* cubin) {
  unwrap(prog).image.bytes().copy(cubin, std::string::npos);
  return NVRTC_SUCCESS;
}
