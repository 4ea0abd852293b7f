// The definition of the sums: every term goes into an exact accumulator, one at a time.

#include <map>

#include "ops/sum/backends.hpp"
#include "ops/sum/totals.hpp"

namespace samebits {

void run_reference(const ReduceTask& task) {
  const Rows& rows = task.terms.x.rows;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    Totals totals(task.reduction);
    for (std::int64_t i = 0; i < rows.length; ++i) totals.add(task.terms, row, i);
    totals.store_result(task.out, task.first + row * task.step);
  }
}

void run_reference(const ScanTask& task) {
  const TermArray& out = task.terms.y;
  for (std::int64_t row = 0; row < out.rows.count; ++row) {
    Totals totals(task.reduction);
    for (std::int64_t i = 0; i < out.rows.length; ++i) {
      totals.add(task.terms, row, i);
      totals.store_result(const_cast<void*>(out.base), out.offset(row, i));
    }
  }
}

void run_reference(const ScatterTask& task) {
  std::map<std::int64_t, std::vector<std::int64_t>> sources_of;
  for (std::int64_t i = 0; i < task.index.size(); ++i)
    sources_of[integer_at(task.index, i)].push_back(i);
  const TermArray& out = task.terms.y;
  for (std::int64_t row = 0; row < out.rows.count; ++row) {
    for (const auto& [destination, sources] : sources_of) {
      Totals totals(task.reduction);
      totals.add(out.base, out.offset(row, destination));
      for (const std::int64_t i : sources) totals.add(task.terms, row, i);
      totals.store_result(const_cast<void*>(out.base), out.offset(row, destination));
    }
  }
}

}  // namespace samebits
