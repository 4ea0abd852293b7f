#include "judge/causes/causes.hpp"

namespace samebits {

/// Every index is the right one, counted from the start of the array, of a chunk or of a line.
double index_offset(const Casebook& casebook) {
  const Selection& selection = casebook.selection();
  const auto explained_by = [&](const auto& recount) {
    return casebook.all_fit([&](const Evidence& evidence) {
      // A tie broken the other way is the plainer account of a failure.
      if (!evidence.answer.index || evidence.flaw == Flaw::broken_tie) return false;
      const Extreme ours = selection.ours(evidence.row);
      const std::int64_t index = *evidence.answer.index;
      const bool passed = evidence.flaw == Flaw::none;
      const auto fits = [&](std::int64_t right) {
        return recount(evidence.row, right) == index && (passed || index != right);
      };
      return fits(ours.first) || fits(ours.last) ||
             (passed && recount(evidence.row, index) == index);
    });
  };

  const View& x = selection.input();
  const std::int64_t length = selection.rows().length;
  const Rows flat = rows_of(x.shape(), contiguous_strides(x.shape()), selection.axes());
  if (explained_by([&](std::int64_t row, std::int64_t i) {
        return offset_at(flat.kept, row) + offset_at(flat.reduced, i);
      }) ||
      explained_by([&](std::int64_t row, std::int64_t i) { return row * length + i; })) {
    return 1;
  }

  // Smaller chunks would match a wrong index by chance too often.
  std::vector<std::int64_t> chunks;
  for (int bits = 5; bits < 31 && std::int64_t{1} << bits < length; ++bits)
    chunks.push_back(std::int64_t{1} << bits);
  if (x.rank() > 1 && length == x.size() && x.shape().back() > 1)
    chunks.push_back(x.shape().back());
  return std::any_of(
             chunks.begin(), chunks.end(),
             [&](std::int64_t chunk) {
               return explained_by([&](std::int64_t /*row*/, std::int64_t i) { return i % chunk; });
             })
             ? 1
             : 0;
}

}  // namespace samebits
