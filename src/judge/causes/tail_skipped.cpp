#include "judge/causes/causes.hpp"

namespace samebits {

/// Every answer is right for the row cut off after its last full block, of one power-of-two size.
double tail_skipped(const Casebook& casebook) {
  const Selection& selection = casebook.selection();
  if (!casebook.can_replay()) return 0;
  const std::int64_t length = selection.rows().length;
  // Clearing the lowest set bit again and again visits each distinct cut once.
  for (std::int64_t read = length & (length - 1); read > 0; read &= read - 1) {
    if (casebook.all_fit([&](const Evidence& evidence) {
          if (evidence.flaw == Flaw::mismatch || evidence.flaw == Flaw::out_of_range) return false;
          if (evidence.answer.index >= read) return false;
          std::vector<std::int64_t> keys = selection.keys(evidence.row);
          keys.resize(read);
          return wins_among(selection, keys, picked_key(selection, evidence));
        }) &&
        casebook.share_fitting([](const Evidence& evidence) {
          return picked_a_loser(evidence) || evidence.flaw == Flaw::miscounted;
        }) > 0) {
      return 1;
    }
  }
  return 0;
}

}  // namespace samebits
