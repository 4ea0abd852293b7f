#pragma once

// The one table of forms. Operations of one form take the same arguments and give the same outputs.

#include <algorithm>
#include <array>
#include <cstdint>

namespace samebits::judging {

/// Each family has its own examiner.
enum class Family : std::uint8_t {
  selection,
  sort,
  sum,
  matmul,
  elementwise,
  softmax,
  random,
  fourier
};

/// What the argument `axis` may name. With `none`, there is no such argument.
enum class AxisRule : std::uint8_t { none, one, one_or_all, any };

enum class DefaultAxis : std::uint8_t { first, last, all };

/// The outputs that can be judged. `entries` are values with their indices.
enum class Returns : std::uint8_t { values, indices, first_and_last, entries, counted_entries };

/// The groups that cut across the families, as bits.
enum FormGroups : std::uint8_t {
  kNoGroup = 0,
  /// The axis is gone from the results.
  kReduces = 1,
  /// The result is the largest or the least element of a row, or its index.
  kExtreme = 2,
  /// The result is the whole row in order.
  kFullSort = 4,
  /// The result sums up the rows of a single input, over any axes.
  kStatistic = 8,
  /// The terms are the elements of a whole row, as they are.
  kPlainSum = 16,
  /// The terms are squared deviations from the mean.
  kSpread = 32,
  /// A square root follows the sum.
  kRooted = 64,
  /// The terms are products of two inputs.
  kProduct = 128,
};

// clang-format off
#define SB_FORMS(ROW) \
  /*  form          family       axis        default returns          groups */ \
  ROW(arg_extreme,  selection,   one_or_all, all,    indices,         kReduces | kExtreme) \
  ROW(first_last,   selection,   one_or_all, all,    first_and_last,  kReduces | kExtreme) \
  ROW(extreme,      selection,   any,        all,    entries,         kReduces | kExtreme) \
  ROW(mode,         selection,   one_or_all, last,   counted_entries, kReduces) \
  ROW(sort,         sort,        one,        last,   entries,         kFullSort) \
  ROW(argsort,      sort,        one,        last,   indices,         kFullSort) \
  ROW(topk,         sort,        one,        last,   entries,         kNoGroup) \
  ROW(kthvalue,     sort,        one_or_all, last,   entries,         kReduces) \
  ROW(median,       sort,        one_or_all, last,   entries,         kReduces) \
  ROW(running,      sort,        one,        last,   entries,         kNoGroup) \
  ROW(sum,          sum,         any,        all,    values,          kReduces | kStatistic | kPlainSum) \
  ROW(mean,         sum,         any,        all,    values,          kReduces | kStatistic | kPlainSum) \
  ROW(norm,         sum,         any,        all,    values,          kReduces | kStatistic | kRooted) \
  ROW(var,          sum,         any,        all,    values,          kReduces | kStatistic | kSpread) \
  ROW(deviation,    sum,         any,        all,    values,          kReduces | kStatistic | kSpread | kRooted) \
  ROW(vecdot,       sum,         one,        last,   values,          kReduces | kProduct) \
  ROW(cumsum,       sum,         one,        last,   values,          kNoGroup) \
  ROW(index_add,    sum,         one,        first,  values,          kNoGroup) \
  ROW(matmul,       matmul,      none,       last,   values,          kReduces | kProduct) \
  ROW(elementwise,  elementwise, none,       last,   values,          kNoGroup) \
  ROW(astype,       elementwise, none,       last,   values,          kNoGroup) \
  ROW(softmax,      softmax,     one,        last,   values,          kNoGroup) \
  ROW(log_softmax,  softmax,     one,        last,   values,          kNoGroup) \
  ROW(random,       random,      none,       last,   values,          kNoGroup) \
  ROW(fourier,      fourier,     one,        last,   values,          kNoGroup) \
  ROW(fourier_axes, fourier,     none,       last,   values,          kNoGroup)
// clang-format on

#define SB_FORM_NAME(form, ...) form,
enum class Form : std::uint8_t { SB_FORMS(SB_FORM_NAME) };

struct FormRow {
  Family family;
  AxisRule axis;
  DefaultAxis default_axis;
  Returns returns;
  int groups;
};

#define SB_FORM_ROW(form, family, axis, default_axis, returns, groups) \
  FormRow{Family::family, AxisRule::axis, DefaultAxis::default_axis, Returns::returns, (groups)},
inline constexpr std::array kForms = {SB_FORMS(SB_FORM_ROW)};

/// A switch over one family's forms asserts this count, so that a new form cannot be forgotten.
constexpr auto count_forms(Family family) {
  return std::ranges::count(kForms, family, &FormRow::family);
}

}  // namespace samebits::judging
