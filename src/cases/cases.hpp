#pragma once

// The one list of cases. It drives the tests on every platform, `samebits selftest` and the
// benchmark, so an operation is covered everywhere by adding its cases.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "samebits/tensor.hpp"

namespace samebits::cases {

/// What an input's elements look like. All are built from integers, the same on every platform.
enum class Pattern : std::uint8_t {
  normal,      ///< Bell-shaped around 0; integers spread over about a hundred values.
  classes,     ///< The integers 0 to 9.
  specials,    ///< Ties among zeros, subnormals, ones, extremes, infinities and NaNs.
  numbers,     ///< The same without NaN.
  bits,        ///< Any bits, finite for floating types, with some repeats.
  lowest,      ///< -inf, or the least integer, everywhere.
  halfway,     ///< Ones and half units in their last place, so that sums are ties or nearly so.
  cancelling,  ///< Any finite bits in the first half, and their negatives in the second.
  tiny,        ///< Subnormals and the least normal numbers.
  places,      ///< The integers 0 to 4095.
  positive,    ///< The magnitudes of `normal`.
  masked,      ///< `normal`, with half of the elements -inf at random.
  hard,        ///< The operation's `hard_inputs`, drawn at random.
  rising,      ///< Each element above the one before, for as long as the type allows.
  falling,     ///< The negatives of those.
  unit,        ///< The fractions of `normal`, from -1 to 1.
  above_one,   ///< `positive` plus 1.
};

/// How the same logical elements lie in memory.
enum class Layout : std::uint8_t {
  contiguous,
  transposed,  ///< Axes in reverse order.
  reversed,    ///< All strides negative.
  sliced,      ///< Every other element, off alignment, with gaps between lines.
  broadcast,   ///< Stride 0 along the first axis.
};

struct Input {
  DType dtype;
  Shape shape;
  Pattern pattern;
  Layout layout = Layout::contiguous;
};

/// A keyword argument as Python would pass it. The empty alternative is None.
using Argument = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                              std::vector<std::int64_t>>;
using Arguments = std::map<std::string, Argument>;

enum class Size : std::uint8_t {
  small,   ///< Quick even under a race detector.
  medium,  ///< Engages threads and slices, yet quick under an emulator.
  large,   ///< For the benchmark and the burn-in; too slow for the oracle.
};

struct Case {
  std::string operation;
  std::vector<Input> inputs;
  Arguments arguments = {};
  Size size = Size::small;
  /// Whether a device gives it the kernels that are meant for large arrays.
  bool as_if_large = false;

  /// Unique, such as "mode float16[600,100] normal axis=-1".
  [[nodiscard]] std::string name() const;
};

const std::vector<Case>& all();

/// Makes a case's inputs on the host. The golden digests are for seed 0.
std::vector<Tensor> make_inputs(const Case& of, std::uint64_t seed = 0);

/// The bits of a maths function's arguments whose results lie nearest a tie.
std::vector<std::uint64_t> hard_inputs(std::string_view function, DType type);

/// Every output, in the order that Python returns them.
std::vector<Tensor> run(const Case& of, const std::vector<Tensor>& inputs, Device device);

/// Compiles the kernels that `run` would launch on the device, and runs none of them.
void compile(const Case& of, Device device);

/// 128 bits of the SHA-256 of the outputs' digests.
std::string digest_of(const std::vector<Tensor>& outputs);

/// Reads golden.txt, or large.txt for a large case, whose digest is the reference's.
std::optional<std::string> golden_digest(const Case& of);

}  // namespace samebits::cases
