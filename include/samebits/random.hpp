#pragma once

#include <optional>

#include "samebits/tensor.hpp"

// Philox4x32-10. `key` holds two integers, a seed and an offset, and an element depends only on
// them and on its position in C order. The result lives where the key does.
namespace samebits {

struct RandomBitsOptions {
  std::optional<Device> device = {};
};

struct RandomOptions {
  DType dtype = DType::float32;
  std::optional<Device> device = {};
};

/// uint32.
Tensor random_bits(const View& key, const Shape& size, const RandomBitsOptions& options = {});

/// The numbers run from 0 up to but not including 1.
Tensor random_uniform(const View& key, const Shape& size, const RandomOptions& options = {});

/// The numbers have mean 0 and variance 1.
Tensor random_normal(const View& key, const Shape& size, const RandomOptions& options = {});

}  // namespace samebits
