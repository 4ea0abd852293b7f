#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "samebits/judge.hpp"

// The judge as a GoogleTest matcher. samebits.hpp leaves this header out.
namespace samebits {

inline void PrintTo(const View& x, std::ostream* out) { *out << x.dtype() << x.shape(); }
inline void PrintTo(const Tensor& x, std::ostream* out) { *out << x.dtype() << x.shape(); }

namespace detail {

class ValidResultMatcher {
 public:
  using is_gtest_matcher = void;

  ValidResultMatcher(std::string operation, std::vector<Operand> inputs, JudgeOptions options)
      : operation_(std::move(operation)),
        inputs_(std::move(inputs)),
        options_(std::move(options)) {}

  template <class Outputs>
  bool MatchAndExplain(const Outputs& outputs, std::ostream* explanation) const {
    const Report report = judge(operation_, inputs_, as_list(outputs), options_);
    if (explanation != nullptr) *explanation << '\n' << report.text();
    return report.ok();
  }

  void DescribeTo(std::ostream* out) const { *out << "is a valid result of " << operation_; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "is no valid result of " << operation_;
  }

 private:
  using List = std::vector<std::optional<View>>;

  static List as_list(const View& output) { return {output}; }
  static List as_list(const List& outputs) { return outputs; }

  template <class First, class Second>
  static List as_list(const std::pair<First, Second>& outputs) {
    return {outputs.first, outputs.second};
  }

  template <class Outputs>
  static List as_list(const Outputs& outputs) requires requires {
    outputs.indices;
  }
  { return {outputs.values, outputs.indices}; }

  std::string operation_;
  std::vector<Operand> inputs_;
  JudgeOptions options_;
};

}  // namespace detail

/// Matches an array, a pair of arrays, a result with `values` and `indices`, or a list as `judge`
/// takes it. The inputs' memory must outlive the matcher.
inline detail::ValidResultMatcher IsValid(std::string operation, std::vector<Operand> inputs,
                                          JudgeOptions options = {}) {
  return {std::move(operation), std::move(inputs), std::move(options)};
}

}  // namespace samebits
