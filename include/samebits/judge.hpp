#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "samebits/elementwise.hpp"
#include "samebits/fft.hpp"
#include "samebits/findings.hpp"
#include "samebits/select.hpp"

namespace samebits {

/// The verdicts run from best to worst.
enum class Verdict : std::uint8_t {
  identical,  ///< Our bits; any NaN stands for any NaN.
  valid,      ///< Another legal choice, such as a tie or the other zero.
  rounding,   ///< As near the exact answer as honest floating-point evaluation gets.
  suspect,    ///< Possible, yet far beyond what honest evaluation gives.
  wrong,      ///< Cannot be a legal result.
};
inline constexpr int kVerdictCount = 5;

/// Whose documented promises bind the result.
enum class Rules : std::uint8_t { any, torch, numpy, onnx, samebits };

/// A known kind of fault; docs/judge.md describes each.
enum class Cause : std::uint8_t {
  index_overflow,
  index_offset,
  index_out_of_range,
  duplicate_index,
  index_value_mismatch,
  tie_rule,
  nan_dropped,
  flush_to_zero,
  start_value,
  tail_skipped,
  strides_ignored,
  narrow_accumulator,
  narrow_operands,
  dtype_reinterpreted,
  intermediate_overflow,
  cancellation,
  rounding_mode,
  wrong_scale,
  conjugated,
  unwritten_output,
  bit_flip,
  terms_skipped,
  fast_maths,
  padded_terms,
  mask_offset,
  rescale_missed,
  wrong_constant,
  other_formula,
  step_skipped,
  wrong_axis,
};

/// A floating format that a back end computes in.
enum class Precision : std::uint8_t {
  float16,
  bfloat16,
  tf32,
  float32,
  float64,
  float8_e4m3fn,
  float8_e5m2
};

std::string_view name_of(Verdict verdict);
std::string_view name_of(Rules rules);
std::string_view name_of(Cause cause);
std::string_view name_of(Precision precision);

/// The arguments of a layer of `samebits::nn`, other than its axis. Its optional arrays may also
/// follow the others among the inputs.
struct LayerOptions {
  std::optional<View> weight = {};
  std::optional<View> bias = {};
  std::optional<View> mask = {};
  std::optional<double> eps = {};
  /// "none" or "tanh".
  std::optional<std::string> approximate = {};
  std::optional<bool> causal = {};
  std::optional<double> scale = {};
  std::optional<Shape> stride = {};
  std::optional<Shape> padding = {};
  std::optional<Shape> dilation = {};
  std::optional<std::int64_t> groups = {};
  /// "mean", "sum" or "none".
  std::optional<std::string> reduction = {};
  std::optional<std::int64_t> ignore_index = {};
  std::optional<double> label_smoothing = {};
};

/// The rules, and the judged operation's own arguments, with its defaults where they are unset. One
/// that the operation does not take is a ValueError. A tie option binds under all rules.
struct JudgeOptions {
  Rules rules = Rules::any;
  std::optional<Axes> axis = {};
  /// `ties` of argmax and argmin.
  std::optional<Occurrence> ties = {};
  /// `ties` of mode.
  std::optional<ModeTies> mode_ties = {};
  /// `index` of mode.
  std::optional<Occurrence> index = {};
  std::optional<std::int64_t> k = {};
  std::optional<bool> descending = {};
  std::optional<bool> largest = {};
  /// False frees the order of topk.
  std::optional<bool> sorted = {};
  /// True binds the order of equal elements in a sort or topk.
  std::optional<bool> stable = {};
  std::optional<DType> dtype = {};
  std::optional<double> correction = {};
  std::optional<std::int64_t> n = {};
  std::optional<Shape> s = {};
  std::optional<PerAxis<std::int64_t>> axes = {};
  std::optional<fft::Norm> norm = {};
  /// The shape of the random numbers. By default it is the output's.
  std::optional<Shape> size = {};
  /// The inputs are meant to pass through this format.
  std::optional<Precision> operands = {};
  /// Sums are meant to be kept in this format.
  std::optional<Precision> accumulate = {};
  /// For arrays that were read from text, in the order of the inputs and of the outputs.
  std::vector<std::optional<Printing>> printed_inputs = {};
  std::vector<std::optional<Printing>> printed_outputs = {};
  /// A few partial sums, as in a split-K product, are meant to be stored in this format.
  std::optional<Precision> partials = {};
  /// CUDA's fast intrinsics are meant to be used, and float32 subnormals to be flushed.
  bool fast_maths = false;
  LayerOptions layer = {};
};

/// One result that is not identical to ours.
struct Finding {
  /// Its index in the output, without the reduced axes.
  Shape position;
  Verdict verdict;
  std::string detail;
};

struct Report {
  std::string operation;
  Rules rules = Rules::any;
  /// The worst over all results.
  Verdict verdict = Verdict::identical;
  /// What explains the failures, best first; empty when nothing does.
  std::vector<Cause> causes = {};
  /// A sentence for each cause.
  std::vector<std::string> explanations = {};
  /// Results per verdict.
  std::array<std::int64_t, kVerdictCount> counts = {};
  /// Results for which honest rounding is so large that a pass means little.
  std::int64_t inconclusive = 0;
  /// The worst few places, worst first.
  std::vector<Finding> findings = {};
  /// Where the failures lie, what would change the verdict, and what limits it.
  std::vector<std::string> notes = {};
  /// The shape of the results, without the reduced axes.
  Shape shape = {};
  detail::FailureMap map = {};
  /// Counts the errors by their ratio to the realistic bound. It is empty for results that do not
  /// round.
  detail::Histogram histogram = {};
  /// Whether an array was rounded text, so that `identical` says nothing of the last bits.
  bool printed = false;
  /// The least relative error of the whole result that would have failed, for results that round.
  std::optional<double> sensitivity = {};

  [[nodiscard]] bool ok() const { return verdict < Verdict::suspect; }
  [[nodiscard]] std::int64_t count(Verdict of) const { return counts[static_cast<int>(of)]; }

  /// What happened, in plain words.
  [[nodiscard]] std::string text() const;
};

/// Decides whether somebody else's `outputs` are a legal result of `operation` on `inputs`.
/// Outputs come in the operation's order, with or without the reduced axes kept; one that was not
/// recorded is `std::nullopt`. "max", "min" and "sort" also take indices after the values, and
/// "matmul" a bias after its factors. The layers of `samebits::nn` are operations too.
/// Computed values may have another floating type than ours.
Report judge(std::string_view operation, const std::vector<Operand>& inputs,
             const std::vector<std::optional<View>>& outputs, const JudgeOptions& options = {});

}  // namespace samebits
