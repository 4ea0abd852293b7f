#include "module.hpp"

#include <filesystem>
#include <fstream>

#include "fault.hpp"

namespace standin {
namespace {

/// The promise in device/driver.hpp, which is stricter than CUDA's 48 KiB.
constexpr std::size_t kMostSharedBytes = std::size_t{32} << 10;

void record(const std::string& file, const std::string& bytes, std::ios::openmode mode) {
  const std::filesystem::path folder = setting("STANDIN_RECORD");
  if (!folder.empty()) std::ofstream(folder / file, mode) << bytes;
}

}  // namespace

int device_architecture() { return std::stoi(setting("STANDIN_ARCHITECTURE", "90")); }

Module::Module(const Image& image, int on_device)
    : device(on_device),
      text(std::make_unique<std::string>(image.ptx)),
      program(ptx::decode(*text)),
      name(program.name),
      label(name + '-' +
            std::to_string(std::hash<std::string>()(image.is_bare() ? image.ptx : image.source))) {
  // The driver compiles PTX for any later card, but machine code is for one.
  const int card = device_architecture();
  if (image.is_bare() ? program.architecture > card : program.architecture != card)
    fault(name + " is for another architecture");
  if (program.shared_bytes > kMostSharedBytes) fault(name + " has too much shared memory");
  record(label + ".image", image.bytes(), std::ios::binary);
}

void Module::record_launch() const { record("launches", label + '\n', std::ios::app); }

}  // namespace standin

/// Lets `make gpu-check` tell the stand-in from a real driver.
extern "C" void standin_mark() {}
