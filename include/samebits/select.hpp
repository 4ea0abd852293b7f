#pragma once

#include <cstdint>
#include <optional>

#include "samebits/tensor.hpp"

// Selections use one order: -inf < ... < -0 = +0 < ... < +inf < NaN, with all NaNs equal. Indices
// are int64, and a returned value is the element at the returned index, bit for bit. Results live
// where the input lives; `device` says where they are computed.
namespace samebits {

/// Which of several equal elements an index names.
enum class Occurrence : std::uint8_t { first, last };

/// Which of several equally frequent values is the mode.
enum class ModeTies : std::uint8_t { smallest, largest };

struct ArgOptions {
  /// Without an axis, indices count through the whole tensor in C order.
  std::optional<std::int64_t> axis = {};
  bool keepdims = false;
  Occurrence ties = Occurrence::first;
  std::optional<Device> device = {};
};

struct FirstLastOptions {
  std::optional<std::int64_t> axis = {};
  bool keepdims = false;
  std::optional<Device> device = {};
};

struct ExtremeOptions {
  Axes axis = {};
  bool keepdims = false;
  std::optional<Device> device = {};
};

struct ModeOptions {
  /// `std::nullopt` takes the whole tensor in C order.
  std::optional<std::int64_t> axis = -1;
  bool keepdims = false;
  ModeTies ties = ModeTies::smallest;
  Occurrence index = Occurrence::last;
  std::optional<Device> device = {};
};

struct FirstLast {
  Tensor first;
  Tensor last;
};

struct Mode {
  Tensor values;
  Tensor indices;
  Tensor counts;
};

/// The index of the largest or smallest element. For both, a NaN beats every number.
Tensor argmax(const View& x, const ArgOptions& options = {});
Tensor argmin(const View& x, const ArgOptions& options = {});

/// The first and the last index of the extreme, from one pass.
FirstLast argmax_first_last(const View& x, const FirstLastOptions& options = {});
FirstLast argmin_first_last(const View& x, const FirstLastOptions& options = {});

/// The first extreme element in C order.
Tensor max(const View& x, const ExtremeOptions& options = {});
Tensor min(const View& x, const ExtremeOptions& options = {});

/// The most frequent value along an axis, where it occurs, and how often.
Mode mode(const View& x, const ModeOptions& options = {});

}  // namespace samebits
