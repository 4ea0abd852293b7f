#include <array>
#include <limits>

#include "core/text.hpp"
#include "samebits/device.hpp"

namespace samebits {
namespace {

constexpr std::array<std::string_view, 8> kKindNames = {
    "cpu", "cpu:reference", "cpu:portable", "cpu:avx2", "cpu:avx512", "cpu:neon", "opencl", "cuda"};

}  // namespace

Device::Device(std::string_view name) {
  for (std::size_t kind = 0; kind < kKindNames.size(); ++kind) {
    if (!name.starts_with(kKindNames[kind])) continue;
    kind_ = static_cast<Kind>(kind);
    const std::string_view rest = name.substr(kKindNames[kind].size());
    if (rest.empty()) return;
    const std::int64_t index = parse_integer(rest.substr(1)).value_or(-1);
    if (!is_host() && rest[0] == ':' && index >= 0 && index <= std::numeric_limits<int>::max()) {
      index_ = static_cast<int>(index);
      return;
    }
  }
  throw DeviceError(concat("unknown device '", name,
                           "'; expected cpu, cpu:reference, cpu:portable, cpu:avx2, cpu:avx512, "
                           "cpu:neon, opencl:N or cuda:N"));
}

std::string Device::name() const {
  const std::string kind(kKindNames.at(static_cast<std::size_t>(kind_)));
  return is_host() ? kind : kind + ':' + std::to_string(index_);
}

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name(); }

}  // namespace samebits
