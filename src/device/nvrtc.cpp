#include "device/nvrtc.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "device/compile_options.hpp"

namespace samebits {
namespace {

namespace fs = std::filesystem;
using cuda_api::Handle;
using cuda_api::NvrtcFunctions;

constexpr int kOldestMajor = 12;

std::vector<fs::path>& extra_directories() {
  static std::vector<fs::path> directories;
  return directories;
}

/// NVRTC opens its built-ins by bare name, which fails off the loader's path unless they are open.
SharedLibrary open_with_builtins(const fs::path& library) {
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(library.parent_path(), unreadable)) {
    if (entry.path().filename().string().starts_with("libnvrtc-builtins.so.")) {
      dlopen(entry.path().c_str(), RTLD_NOW | RTLD_LOCAL);
    }
  }
  return SharedLibrary(library);
}

/// The newest architecture up to the card's that this NVRTC knows, or 0.
int target_for(const NvrtcFunctions& api, int card) {
  int count = 0;
  api.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(count);
  api.nvrtcGetSupportedArchs(known.data());
  int target = 0;
  for (const int architecture : known) {
    if (architecture <= card) target = std::max(target, architecture);
  }
  return target;
}

NvrtcFunctions find_nvrtc(int driver_major, int card) {
  if (const char* chosen = std::getenv("SAMEBITS_NVRTC")) {
    try {
      return {open_with_builtins(chosen)};
    } catch (const DeviceError& error) {
      throw DeviceError(concat("NVRTC, named by SAMEBITS_NVRTC, did not load: ", error.what()));
    }
  }
  std::vector<fs::path> directories = extra_directories();
  directories.emplace_back();  // The loader's own path.
  if (const char* home = std::getenv("CUDA_HOME")) directories.push_back(fs::path(home) / "lib64");
  directories.emplace_back("/usr/local/cuda/lib64");
  std::optional<NvrtcFunctions> best;
  for (int major = driver_major; major >= kOldestMajor; --major) {
    for (const fs::path& directory : directories) {
      const fs::path library = directory / concat("libnvrtc.so.", major);
      if (dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) continue;
      const NvrtcFunctions found{open_with_builtins(library)};
      if (!best || target_for(found, card) > target_for(*best, card)) best = found;
      if (target_for(*best, card) == card) return *best;
    }
  }
  if (best) return *best;
  throw DeviceError(concat("the driver is for CUDA ", driver_major, " but no NVRTC from ",
                           kOldestMajor,
                           " up to that was found; install the CUDA toolkit or pip's "
                           "nvidia-cuda-nvrtc, or name the library in SAMEBITS_NVRTC"));
}

}  // namespace

void add_nvrtc_directory(const std::string& directory) {
  extra_directories().emplace_back(directory);
}

Nvrtc::Nvrtc(int driver_major, int card)
    : api_(find_nvrtc(driver_major, card)), card_(card), target_(target_for(api_, card)) {}

std::vector<std::string> Nvrtc::options() const {
  if (target_ == 0) {
    throw DeviceError(concat("NVRTC ", version(), " no longer compiles for sm_", card_,
                             "; install an older one, such as pip's nvidia-cuda-nvrtc-cu12"));
  }
  return nvrtc_options(target_, target_ != card_);
}

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  api_.nvrtcVersion(&major, &minor);
  return concat(major, '.', minor);
}

std::string Nvrtc::compile(const std::string& source, const std::string& name) const {
  Handle program = nullptr;
  const auto read = [&](auto get_size, auto get) {
    cuda_api::Size size = 0;
    if (program == nullptr || get_size(program, &size) != 0) return std::string();
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  const auto check = [&](cuda_api::Status status) {
    if (status == 0) return;
    throw DeviceError(
        concat("NVRTC could not compile kernel ", name, " (", api_.nvrtcGetErrorString(status),
               "): ", read(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str()));
  };
  check(api_.nvrtcCreateProgram(&program, source.c_str(), name.c_str(), 0, nullptr, nullptr));
  const std::unique_ptr<Handle, cuda_api::Status (*)(Handle*)> cleanup(&program,
                                                                       api_.nvrtcDestroyProgram);

  const std::vector<std::string> flags = options();
  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& option : flags) words.push_back(option.c_str());
  check(api_.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data()));
  return target_ == card_ ? read(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN)
                          : read(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
}

}  // namespace samebits
