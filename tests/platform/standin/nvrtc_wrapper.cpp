// Compiles with the real NVRTC and the caller's options, and returns an Image as the machine code.

#include <dlfcn.h>
#include <nvrtc.h>

#include <bit>
#include <vector>

#include "fault.hpp"
#include "image.hpp"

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
  nvrtcProgram real = nullptr;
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

/// STANDIN_EDIT, as "old=>new", plants a fault in kernel text.
std::string edited(std::string source) {
  const std::string edit = setting("STANDIN_EDIT");
  if (edit.empty()) return source;
  const std::string old = edit.substr(0, edit.find("=>"));
  const std::size_t place = source.find(old);
  if (place != std::string::npos) source.replace(place, old.size(), edit.substr(old.size() + 2));
  return source;
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) { return REAL(nvrtcVersion)(major, minor); }

const char* nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* prog, const char* src, const char* name,
                               int numHeaders, const char* const* headers,
                               const char* const* includeNames) {
  auto* program = new Program;
  program->image.source = edited(src);
  *prog = reinterpret_cast<nvrtcProgram>(program);
  return REAL(nvrtcCreateProgram)(&program->real, program->image.source.c_str(), name, numHeaders,
                                  headers, includeNames);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* prog) {
  const nvrtcResult result = REAL(nvrtcDestroyProgram)(&unwrap(*prog).real);
  delete &unwrap(*prog);
  *prog = nullptr;
  return result;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char* const* options) {
  auto& [real, image] = unwrap(prog);
  std::vector<const char*> words(options, options + numOptions);
  for (const char* word : words) image.options += std::string(word) + ' ';
  words.push_back("--ptxas-options=-v");  // Changes the log alone.
  const nvrtcResult result = REAL(nvrtcCompileProgram)(real, numOptions + 1, words.data());
  image.ptx = text_of(real, REAL(nvrtcGetPTXSize), REAL(nvrtcGetPTX));
  image.log = text_of(real, REAL(nvrtcGetProgramLogSize), REAL(nvrtcGetProgramLog));
  return result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, std::size_t* logSizeRet) {
  return REAL(nvrtcGetProgramLogSize)(unwrap(prog).real, logSizeRet);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char* log) {
  return REAL(nvrtcGetProgramLog)(unwrap(prog).real, log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, std::size_t* cubinSizeRet) {
  const nvrtcResult result = REAL(nvrtcGetCUBINSize)(unwrap(prog).real, cubinSizeRet);
  standin::require(*cubinSizeRet > 0, "NVRTC made no machine code");
  *cubinSizeRet = unwrap(prog).image.bytes().size();
  return result;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char* cubin) {
  unwrap(prog).image.bytes().copy(cubin, std::string::npos);
  return NVRTC_SUCCESS;
}
