#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/layout.hpp"
#include "ops/select/backends.hpp"
#include "samebits/judge.hpp"

namespace samebits {

/// A selection to be judged: the input by rows, and our own answer for each.
class Selection {
 public:
  enum class Kind : std::uint8_t { max, min, mode };

  Selection(Kind kind, const View& input, const Axes& axes, ModeTies ties);

  [[nodiscard]] bool is_mode() const { return kind_ == Kind::mode; }
  [[nodiscard]] const View& input() const { return input_; }
  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] AxisSet axes() const { return axes_; }
  [[nodiscard]] Shape result_shape(bool keepdims) const {
    return reduced_shape(input_.shape(), axes_, keepdims);
  }

  /// The bits of an element. `index` must be in range.
  [[nodiscard]] std::uint64_t element(std::int64_t row, std::int64_t index) const;

  /// For max and min alike, the larger key wins.
  [[nodiscard]] std::int64_t key_of(std::uint64_t bits) const { return key_at(&bits, 0, codec_); }
  [[nodiscard]] bool is_nan(std::int64_t key) const {
    return codec_.floating && key == key_of(~std::uint64_t{0});
  }
  [[nodiscard]] std::vector<std::int64_t> keys(std::int64_t row) const;

  /// Our winner's key, and its first and last index.
  [[nodiscard]] Extreme ours(std::int64_t row) const;
  [[nodiscard]] std::int64_t our_count(std::int64_t row) const {
    return counts_->data<std::int64_t>()[row];
  }

 private:
  Kind kind_;
  Tensor input_;
  KeyCodec codec_;
  AxisSet axes_;
  Rows rows_;
  Tensor first_;
  Tensor last_;
  std::optional<Tensor> counts_;
};

/// Somebody else's answer for one row. It holds a value or an index, or both.
struct Answer {
  std::optional<std::uint64_t> value;
  std::optional<std::int64_t> index;
  std::optional<std::int64_t> count;
  /// The occurrence that our own operation would name.
  Occurrence occurrence = Occurrence::first;
};

/// Which of the choices that a tie leaves are closed.
struct TieRules {
  Rules rules = Rules::any;
  bool occurrence_binds = false;
  std::optional<ModeTies> mode_ties;
};

/// What is provably wrong with an answer.
enum class Flaw : std::uint8_t {
  none,
  out_of_range,
  mismatch,
  loser,
  miscounted,
  broken_tie,
  other_zero
};

struct Assessment {
  Verdict verdict;
  Flaw flaw = Flaw::none;
};

Assessment assess(const Selection& selection, std::int64_t row, const Answer& answer,
                  const TieRules& ties);

/// Our own answer, with the same parts as `answer`.
Answer our_answer(const Selection& selection, std::int64_t row, const Answer& answer);

/// Empty if `operation` is no selection.
std::optional<Report> judge_selection(std::string_view operation, const std::vector<View>& inputs,
                                      const std::vector<std::optional<View>>& outputs,
                                      const JudgeOptions& options);

std::vector<std::string_view> judged_selections();

}  // namespace samebits
