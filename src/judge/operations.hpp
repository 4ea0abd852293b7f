#pragma once

#include <string_view>

#include "judge/forms.hpp"
#include "samebits/judge.hpp"

namespace samebits::judging {

struct Operation {
  std::string_view name;
  Form form;
  std::size_t inputs = 1;
  /// Whether it seeks a minimum rather than a maximum, or is an inverse transform.
  bool reversed = false;
  /// An elementwise operation's row in the table of primitives.
  int number = 0;

  [[nodiscard]] const FormRow& row() const { return kForms.at(static_cast<int>(form)); }
  [[nodiscard]] Family family() const { return row().family; }

  /// Whether it returns elements or their indices, and so never rounds.
  [[nodiscard]] bool picks() const {
    return family() == Family::selection || family() == Family::sort;
  }
  [[nodiscard]] bool is_sum() const {
    return family() == Family::sum || family() == Family::matmul;
  }
  [[nodiscard]] bool is_elementwise() const { return family() == Family::elementwise; }
  [[nodiscard]] bool is_fourier() const { return family() == Family::fourier; }
  [[nodiscard]] bool is_softmax() const { return family() == Family::softmax; }

  [[nodiscard]] bool reduces() const { return (row().groups & kReduces) != 0; }
  [[nodiscard]] bool is_extreme() const { return (row().groups & kExtreme) != 0; }
  [[nodiscard]] bool is_full_sort() const { return (row().groups & kFullSort) != 0; }
  [[nodiscard]] bool is_statistic() const { return (row().groups & kStatistic) != 0; }
  [[nodiscard]] bool is_plain_sum() const { return (row().groups & kPlainSum) != 0; }
  [[nodiscard]] bool is_spread() const { return (row().groups & kSpread) != 0; }
  [[nodiscard]] bool is_rooted() const { return (row().groups & kRooted) != 0; }
  [[nodiscard]] bool is_product() const { return (row().groups & kProduct) != 0; }
};

/// A layer of `samebits::nn`, which is judged by its graph.
struct PublicLayer {
  std::string_view name;
  /// How many of the layer's first parameters must be arrays, and how many may be.
  std::size_t required, most;
};

inline constexpr std::array<PublicLayer, 7> kPublicLayers = {{{"attention", 3, 4},
                                                              {"convolution", 2, 3},
                                                              {"cross_entropy", 2, 3},
                                                              {"gelu", 1, 1},
                                                              {"layer_norm", 1, 3},
                                                              {"rms_norm", 1, 2},
                                                              {"silu", 1, 1}}};

/// Throws ValueError for an unknown name.
const Operation& find_operation(std::string_view name);

/// Throws ValueError for an option that the operation does not take, or needs and lacks.
void check_options(const Operation& operation, const JudgeOptions& options);

/// Likewise for the options that no layer takes.
void check_layer_options(std::string_view name, JudgeOptions options);

/// The given axis, or the operation's default.
Axes axis_of(const Operation& operation, const JudgeOptions& options);

}  // namespace samebits::judging
