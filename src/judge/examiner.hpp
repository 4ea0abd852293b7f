#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "judge/trial.hpp"

namespace samebits::judging {

/// What sets a result apart from ours. Among the flaws of a selection, a later one is a nearer
/// miss.
enum class Flaw : std::uint8_t {
  none,
  undefined,  ///< The rules allow anything here.
  out_of_range,
  duplicate,
  mismatch,
  loser,
  miscounted,
  broken_tie,
  other_bits,
  moved,       ///< It is right, but elsewhere in a result whose order is free.
  left_range,  ///< It is what a step that overflows or underflows would leave.
  lost_nan,
  too_far,
};

struct Assessment {
  Verdict verdict = Verdict::identical;
  Flaw flaw = Flaw::none;
  /// The error divided by the realistic bound.
  double ratio = 0;
  bool inconclusive = false;

  [[nodiscard]] bool fails() const { return verdict >= Verdict::suspect; }
};

/// Judges the results of one trial, which are numbered in C order. Under the rules "samebits" it
/// still tells honest results from others.
class Examiner {
 public:
  explicit Examiner(Trial trial) : trial_(std::move(trial)) {}
  Examiner(const Examiner&) = delete;
  Examiner& operator=(const Examiner&) = delete;
  virtual ~Examiner() = default;

  [[nodiscard]] const Trial& trial() const { return trial_; }
  [[nodiscard]] const Outputs& got() const { return trial_.got; }
  /// Our outputs always have values, and have indices if the operation picks.
  [[nodiscard]] const Outputs& ours() const { return ours_; }
  [[nodiscard]] const Shape& shape() const { return ours_.values->shape(); }
  [[nodiscard]] std::int64_t results() const { return ours_.values->size(); }

  /// Whether these results have our very bits.
  [[nodiscard]] bool same_bits(std::int64_t first, std::int64_t count) const;

  virtual Assessment assess(std::int64_t result) = 0;
  virtual std::string describe(std::int64_t result, const Assessment& assessment) = 0;

  /// How many elements a result depends on.
  [[nodiscard]] virtual std::int64_t length() const { return 1; }
  /// Says in a sentence which hardware gives these very bits, if any is known to.
  virtual std::optional<std::string> recognise() { return std::nullopt; }
  /// About the least relative error of all results that some result's bound rejects.
  virtual std::optional<double> sensitivity() { return std::nullopt; }

 protected:
  /// Keeps our outputs, and throws unless theirs have the same types and shape. Theirs may also
  /// have the shape `kept`, in which reduced axes remain.
  void expect(Outputs ours, const std::optional<Shape>& kept = {});

 private:
  void convert_output(DType due);

  Trial trial_;
  Outputs ours_;
};

std::unique_ptr<Examiner> examine(const Trial& trial);

/// The type of the values that an operation gives.
DType result_type(std::string_view operation, const std::vector<Operand>& inputs,
                  const JudgeOptions& options);

// `examine` chooses among these.
std::unique_ptr<Examiner> examine_selection(const Trial& trial);
std::unique_ptr<Examiner> examine_sort(const Trial& trial);
std::unique_ptr<Examiner> examine_sum(const Trial& trial);
std::unique_ptr<Examiner> examine_matmul(const Trial& trial);
std::unique_ptr<Examiner> examine_softmax(const Trial& trial);
std::unique_ptr<Examiner> examine_random(const Trial& trial);
std::unique_ptr<Examiner> examine_elementwise(const Trial& trial);
std::unique_ptr<Examiner> examine_storage_cast(const Trial& trial);
std::unique_ptr<Examiner> examine_fourier(const Trial& trial);

}  // namespace samebits::judging
