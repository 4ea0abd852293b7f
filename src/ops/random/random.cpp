// The checked entry points of the random numbers.

#include "samebits/random.hpp"

#include <algorithm>
#include <cmath>

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "core/visit.hpp"
#include "device/placement.hpp"
#include "ops/random/backends.hpp"
#include "ops/random/random.hpp"
#include "samebits/elementwise.hpp"

namespace samebits {
namespace {

/// On the computing device.
Tensor draw(const Placement& placement, const View& key, const Shape& size, DType dtype,
            sb_u32 threshold = 0) {
  if (!is_integer(key.dtype()))
    throw TypeError(concat("the key must have an integer type, got ", key.dtype()));
  if (key.shape() != Shape{2})
    throw ValueError(concat("the key must hold a seed and an offset, got shape ", key.shape()));
  Tensor result = placement.allocate(dtype, size);
  if (result.size() == 0) return result;
  if (!key.device().is_host() && key.device() == placement.device()) {
    // To fetch the key would be to wait for the device.
    const Tensor words =
        size_of(key.dtype()) == 8 ? Tensor(key, nullptr) : astype(key, DType::int64);
    placement.run(RandomTask{{}, result, &words, threshold});
    return result;
  }
  const Tensor numbers = reachable_from(Device(), key);
  placement.run(RandomTask{{static_cast<std::uint64_t>(integer_at(numbers, 0)),
                            static_cast<std::uint64_t>(integer_at(numbers, 1))},
                           result,
                           nullptr,
                           threshold});
  return result;
}

DType floating(DType dtype) {
  require_arithmetic_type(dtype);
  if (is_real_floating(dtype)) return dtype;
  throw TypeError(concat("dtype must be a real floating type, got ", dtype));
}

}  // namespace

Tensor uniform_on(Device device, const View& key, const Shape& size, DType dtype) {
  return draw(Placement(key, device), key, size, floating(dtype));
}

Tensor uniform_at_least(Device device, const View& key, const Shape& size, float least) {
  constexpr double kSteps = 1 << 24;
  const double threshold = least < 1 ? std::max(std::ceil(least * kSteps), 0.0) : kSteps;
  return draw(Placement(key, device), key, size, DType::boolean, static_cast<sb_u32>(threshold));
}

Tensor random_bits(const View& key, const Shape& size, const RandomBitsOptions& options) {
  return entry_point("random_bits", [&] {
    const Placement placement(key, options.device);
    return placement.deliver(draw(placement, key, size, DType::uint32));
  });
}

Tensor random_uniform(const View& key, const Shape& size, const RandomOptions& options) {
  return entry_point("random_uniform", [&] {
    const Placement placement(key, options.device);
    return placement.deliver(draw(placement, key, size, floating(options.dtype)));
  });
}

}  // namespace samebits
