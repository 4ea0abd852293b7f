#pragma once

// What the examiners of the selections and of the sorts share.

#include <cstdint>
#include <optional>
#include <vector>

#include "judge/examiner.hpp"
#include "ops/sort/keys.hpp"

namespace samebits::judging {

/// Somebody else's answer for one result. It holds a value or an index, or both.
struct Answer {
  std::optional<std::uint64_t> value;
  std::optional<std::int64_t> index;
  std::optional<std::int64_t> count = {};
};

class PickingExaminer : public Examiner {
 public:
  PickingExaminer(const Trial& trial, Order order);

  [[nodiscard]] std::int64_t length() const override { return rows_.length; }
  [[nodiscard]] AxisSet axes() const { return axes_; }
  [[nodiscard]] virtual std::int64_t row_of(std::int64_t result) const { return result; }

  [[nodiscard]] bool in_range(std::int64_t index) const { return index >= 0 && index < length(); }
  /// The bits of an element. `index` must be in range.
  [[nodiscard]] std::uint64_t element(std::int64_t row, std::int64_t index) const {
    return load_bits(trial().x().bytes(),
                     offset_at(rows_.kept, row) + offset_at(rows_.reduced, index), codec_.bytes);
  }
  [[nodiscard]] std::int64_t key_of(std::uint64_t bits) const { return key_at(&bits, 0, codec_); }
  [[nodiscard]] bool is_nan(std::int64_t key) const { return codec_.floating && key == codec_.nan; }
  [[nodiscard]] std::vector<std::int64_t> keys(std::int64_t row) const;
  [[nodiscard]] bool has_nan(std::int64_t row) const;

 protected:
  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] const KeyCodec& codec() const { return codec_; }

  static Answer answer_in(const Outputs& outputs, std::int64_t result);
  /// Their answer. A value that differs from its element only by printing is replaced by that
  /// element.
  [[nodiscard]] Answer their_answer(std::int64_t result) const;
  [[nodiscard]] bool prints_like(std::uint64_t value, std::uint64_t element) const;

  [[nodiscard]] bool is_ours(const Answer& answer, const Answer& ours) const;
  /// What is wrong with an answer in itself, if anything.
  [[nodiscard]] Flaw inconsistency(std::int64_t row, const Answer& answer) const;
  /// The key of the element that the answer picks. The answer must have no inconsistency.
  [[nodiscard]] std::int64_t picked_key(std::int64_t row, const Answer& answer) const {
    return key_of(answer.index ? element(row, *answer.index) : *answer.value);
  }

  /// Describes an answer beside ours. `losing` is the phrase for `Flaw::loser`.
  [[nodiscard]] std::string compare(std::int64_t row, const Answer& answer, Answer ours, Flaw flaw,
                                    const std::string& losing) const;

 private:
  [[nodiscard]] std::string spell(std::int64_t row, const Answer& answer) const;

  KeyCodec codec_;
  AxisSet axes_;
  Rows rows_;
};

/// A flaw that only sets a legal answer apart from ours passes.
inline Assessment assessment_of(Flaw flaw, bool tie_binds) {
  const bool legal = flaw == Flaw::undefined || flaw == Flaw::other_bits || flaw == Flaw::moved ||
                     (flaw == Flaw::broken_tie && !tie_binds);
  return {legal ? Verdict::valid : Verdict::wrong, flaw};
}

}  // namespace samebits::judging
