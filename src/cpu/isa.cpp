#include "cpu/isa.hpp"

#include <cstdio>
#include <mutex>

#include "core/text.hpp"

namespace samebits {
namespace {

struct Path {
  Device::Kind kind;
  Isa isa;
  const char* description;
};

/// Lists the paths from slowest to fastest.
std::vector<Path> detect_paths() {
  std::vector<Path> paths = {{Device::Kind::portable, Isa::portable, "plain C++, threaded"}};
#if SAMEBITS_HIGHWAY && defined(__x86_64__)
  __builtin_cpu_init();
  // Every processor with these has F16C too, which older compilers cannot ask about.
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))) {
    return paths;
  }
  paths.push_back({Device::Kind::avx2, Isa::avx2, "AVX2 vectors, threaded"});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd")) {
    paths.push_back({Device::Kind::avx512, Isa::avx512, "AVX-512 vectors, threaded"});
  }
#elif SAMEBITS_HIGHWAY && defined(__aarch64__)
  paths.push_back({Device::Kind::neon, Isa::neon, "NEON vectors, threaded"});
#endif
  return paths;
}

const std::vector<Path>& paths() {
  static const auto* const detected = new std::vector<Path>(detect_paths());
  return *detected;
}

void warn_once_if_built_without_highway() {
#if !SAMEBITS_HIGHWAY
  static std::once_flag warned;
  std::call_once(warned, [] {
    std::fputs(
        "samebits: built without Highway, so the CPU runs slow portable kernels (the bits are "
        "the same). Install it (Debian: libhwy-dev) and reinstall samebits.\n",
        stderr);
  });
#endif
}

}  // namespace

std::vector<DeviceInfo> cpu_devices() {
  std::vector<DeviceInfo> found = {
      {Device(), concat("the best path here: ", Device(paths().back().kind))},
      {Device(Device::Kind::reference), "the scalar definition, one thread"}};
  for (const Path& path : paths()) found.push_back({Device(path.kind), path.description});
  return found;
}

Isa isa_of(Device device) {
  if (device.kind() == Device::Kind::cpu) {
    warn_once_if_built_without_highway();
    return paths().back().isa;
  }
  if (device.kind() == Device::Kind::reference) return Isa::portable;
  for (const Path& path : paths()) {
    if (path.kind == device.kind()) return path.isa;
  }
  throw DeviceError(concat("device '", device, "' is absent: ",
                           SAMEBITS_HIGHWAY ? "this processor lacks the instructions"
                                            : "samebits was built without Highway"));
}

}  // namespace samebits
