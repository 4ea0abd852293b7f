#include <cstring>

#include "core/text.hpp"
#include "judge/causes/causes.hpp"
#include "judge/rounding/fourier.hpp"

namespace samebits::judging {
namespace {

/// The places where a kernel may stop early: after the last whole block of any power-of-two size,
/// or one element short.
std::vector<std::int64_t> cuts_of(std::int64_t length) {
  std::vector<std::int64_t> cuts;
  if (length > 2 && length % 2 == 0) cuts.push_back(length - 1);
  // Clearing the lowest set bit again and again visits each distinct cut once.
  for (std::int64_t read = length & (length - 1); read > 0; read &= read - 1) cuts.push_back(read);
  return cuts;
}

Tensor zeroed_from(const Tensor& x, int axis, std::int64_t read) {
  Tensor zeroed(x.dtype(), x.shape());
  std::memset(zeroed.mutable_bytes(), 0, zeroed.size() * size_of(x.dtype()));
  copy_into(head_of(zeroed, axis, read), head_of(x, axis, read));
  return zeroed;
}

/// Tries a variance of only the elements that were read, divided as if all had been. Their mean may
/// have been divided so too, or be right.
double spread_of_head(const Casebook& casebook, std::int64_t read) {
  SumExaminer& examiner = *casebook.summing();
  if (is_complex(casebook.trial().x().dtype())) return 0;
  return casebook.share_fitting([&](std::int64_t result) {
    const Series x = examiner.elements(result, 0);
    const auto length = static_cast<Wide>(x.length());
    const Wide head = totals_of(x.head(read)).sum;
    const double value = value_at(*examiner.got().values, result);
    const double allowed = examiner.tolerance(examiner.expectation(result, 0), value) +
                           4 * std::sqrt(read) * examiner.accumulator().unit() * value;
    const std::array means = {head / read, head / length, totals_of(x).sum / length};
    return std::any_of(means.begin(), means.end(), [&](Wide mean) {
      const Wide squares =
          totals_of(x.head(read).map([=](Wide term) { return term - mean; })).squares;
      return std::abs(examiner.finish(squares) - value) <= allowed;
    });
  });
}

/// The results are right for the first `read` elements along an axis of the input.
double replay_cut(const Casebook& casebook, Trial whole, int axis, std::int64_t read) {
  const Operation& operation = whole.operation;
  Trial cut = whole;
  if (operation.form == Form::index_add) {
    cut.inputs[1].array = head_of(whole.inputs[1].array, 0, read);
    cut.inputs[2].array = head_of(whole.inputs[2].array, axis, read);
    return casebook.replay(cut);
  }
  cut.inputs[0].array = head_of(whole.x(), axis, read);
  if (operation.picks()) return casebook.replay(cut);

  whole.inputs[0].array = zeroed_from(whole.x(), axis, read);
  double share = casebook.replay(whole);
  if (share > 0 || (operation.form != Form::mean && !operation.is_spread())) return share;
  share = casebook.replay(cut);
  return share == 0 && operation.is_spread() &&
                 whole.x().shape()[axis] == casebook.examiner().length()
             ? spread_of_head(casebook, read)
             : share;
}

Explanation input_cut_short(const Casebook& casebook) {
  Trial whole = casebook.trial();
  const Form form = whole.form();
  if (!casebook.can_replay() || whole.operation.is_elementwise() || whole.x().rank() == 0)
    return {};
  if (whole.operation.is_full_sort() || form == Form::running || form == Form::random ||
      whole.operation.is_softmax())
    return {};
  int axis = 0;
  if (whole.operation.is_fourier()) {
    const std::vector<FourierAxis> axes = fourier_axes(whole, casebook.examiner().shape());
    axis = axes.empty() ? 0 : axes.back().axis;
  } else if (whole.axis().all()) {
    whole.inputs[0].array = reshaped(whole.x(), {whole.x().size()});
  } else {
    const Axes axes = whole.axis();
    for (const std::int64_t named : axes.list())
      axis = std::max(axis, resolve_axis(named, whole.x().rank()));
  }
  const std::int64_t length =
      form == Form::index_add ? whole.inputs[1].array.size() : whole.x().shape()[axis];
  for (const std::int64_t read : cuts_of(length)) {
    if (const double share = replay_cut(casebook, whole, axis, read); share > 0)
      return {share, concat("only ", read, " of ", length, " were read")};
  }
  return {};
}

Explanation last_block_missing(const Casebook& casebook) {
  const std::int64_t length = casebook.examiner().length();
  const std::optional<MissingTerms> missing = find_missing_terms(casebook);
  if (!missing || missing->end < length) return {};
  return {missing->share, concat("only ", missing->first, " of ", length, " were read")};
}

/// A sort or a softmax that left its tail alone is right about the rest.
Explanation right_head(const Casebook& casebook) {
  const Trial& whole = casebook.trial();
  const bool sorts = whole.operation.is_full_sort();
  if ((!sorts && !whole.operation.is_softmax()) || !casebook.can_replay() || whole.x().rank() == 0)
    return {};
  const int axis = resolve_axis(whole.one_axis(), whole.x().rank());
  for (const std::int64_t read : cuts_of(whole.x().shape()[axis])) {
    Trial cut = whole;
    cut.inputs[0].array = head_of(whole.x(), axis, read);
    for (const auto slot : Outputs::kAll) {
      if (cut.got.*slot) cut.got.*slot = packed(head_of(*(cut.got.*slot), axis, read));
    }
    const std::unique_ptr<Examiner> again = examine(cut);
    std::int64_t result = 0;
    while (result < again->results() && !again->assess(result).fails()) ++result;
    if (result == again->results() && read > 2)
      return {1, concat("only the first ", read, sorts ? " were sorted" : " were read")};
  }
  return {};
}

/// The failures fill most of the tail of the whole output, or of an axis, and nothing else.
Explanation output_cut_short(const Casebook& casebook) {
  const Shape& shape = casebook.examiner().shape();
  const std::int64_t results = casebook.examiner().results();
  const std::vector<std::int64_t>& failed = casebook.failed();
  std::vector<Extent> loops = {{results, 1}};
  for (int axis = 0; axis < shape.size(); ++axis)
    loops.push_back({shape[axis], contiguous_strides(shape)[axis]});
  for (const Extent& loop : loops) {
    for (const std::int64_t read : cuts_of(loop.size)) {
      const std::int64_t tail = results / loop.size * (loop.size - read);
      const bool starts_there = std::any_of(failed.begin(), failed.end(), [&](std::int64_t result) {
        return result / loop.stride % loop.size == read;
      });
      // A running extreme that misses its tail is wrong only where that holds a record.
      const bool is_running =
          casebook.trial().form() == Form::running && starts_there && loop.size - read <= read;
      const bool fills_tail =
          casebook.failures() <= tail && (casebook.failures() > tail / 2 || is_running);
      if (fills_tail && tail > 1 &&
          casebook.share_of_failures(
              [&](std::int64_t result) { return result / loop.stride % loop.size >= read; }, 1) > 0)
        return {1, concat("only the results after ", read, " of ", loop.size, " fail"),
                Support::signature};
    }
  }
  return {};
}

}  // namespace

Explanation tail_skipped(const Casebook& casebook) {
  Explanation found = input_cut_short(casebook);
  if (found.share == 0) found = right_head(casebook);
  if (found.share == 0) found = last_block_missing(casebook);
  // With few results, a failure may lie last by chance.
  const bool unlikely = casebook.failures() >= 3 ||
                        (!casebook.operation().reduces() && casebook.examiner().results() >= 5);
  return found.share == 0 && unlikely ? output_cut_short(casebook) : found;
}

}  // namespace samebits::judging
