#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace samebits {

/// Where an operation runs or a tensor lives. Naming a device does not check that it is present.
class Device {
 public:
  enum class Kind : std::uint8_t { cpu, reference, portable, avx2, avx512, neon, opencl, cuda };

  /// "cpu": the best path of this processor.
  Device() = default;
  explicit Device(Kind kind, int index = 0) : kind_(kind), index_(index) {}

  /// "cpu", "cpu:reference", "cpu:portable", "cpu:avx2", "cpu:avx512", "cpu:neon", "opencl:N" or
  /// "cuda:N"; "opencl" and "cuda" mean N = 0. Throws DeviceError.
  explicit Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name)) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] bool is_host() const { return kind_ < Kind::opencl; }
  [[nodiscard]] std::string name() const;

  friend bool operator==(const Device&, const Device&) = default;

 private:
  Kind kind_ = Kind::cpu;
  int index_ = 0;
};

struct DeviceInfo {
  Device device;
  std::string description;
};

/// The devices usable in this process, "cpu" first.
std::vector<DeviceInfo> devices();

std::ostream& operator<<(std::ostream& out, const Device& device);

}  // namespace samebits
