#include "ops/fingerprint/fingerprint.hpp"

#include <nanobind/stl/array.h>

#include <bit>

#include "bindings.hpp"

namespace samebits::python {

void bind_fingerprint(nb::module_& module) {
  using Numbers = std::array<double, sizeof(Statistics) / sizeof(double)>;
  // It takes an address on the host, since weights that are mapped from a file may be misaligned.
  module.def(
      "fingerprint",
      [](std::uintptr_t address, std::string_view dtype, const std::vector<std::int64_t>& shape,
         const std::vector<std::int64_t>& strides, bool with_statistics, nb::handle device) {
        const DType type = parse_dtype(dtype);
        const int misalignment = static_cast<int>(address % size_of(type));
        const View x({std::bit_cast<const void*>(address - misalignment)}, type,
                     {shape.begin(), shape.end()}, {strides.begin(), strides.end()});
        const Fingerprint found = call(
            "fingerprint", [&] { return read_device(device).value_or(Device()); },
            [&](Device chosen) { return fingerprint(x, misalignment, with_statistics, chosen); });
        return std::pair(found.hash, std::bit_cast<Numbers>(found.statistics));
      },
      "address"_a, "dtype"_a, "shape"_a, "strides"_a, "with_statistics"_a, "device"_a = nb::none());
  module.def(
      "estimated_distance",
      [](const Numbers& a, const Numbers& b) {
        return estimated_distance(std::bit_cast<Statistics>(a), std::bit_cast<Statistics>(b));
      },
      "a"_a, "b"_a);
}

}  // namespace samebits::python
