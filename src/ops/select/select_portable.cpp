#include "ops/select/extreme_kernels.hpp"
#include "ops/select/mode_kernels.hpp"

namespace samebits {
namespace {

template <class Key>
Tally longest_run(const Key* sorted, std::int64_t count, ModeTies ties) {
  Tally best;
  for (std::int64_t start = 0, end = 0; start < count; start = end) {
    while (end < count && sorted[end] == sorted[start]) ++end;
    best.merge({sorted[start], end - start}, ties);
  }
  return best;
}

template <class Key>
void count_few(const Key* keys, std::int64_t count, KeyRange range, std::int64_t* counts) {
  for (std::int64_t i = 0; i < count; ++i) ++counts[keys[i] - range.low];
}

}  // namespace

template <>
ExtremeKernels extreme_kernels<Isa::portable>(const KeyCodec& codec) {
  return visit_reader(codec, []<class Reader>() {
    return ExtremeKernels{portable::extreme_of_run<Reader>, portable::extremes_of_columns<Reader>,
                          portable::find_key<Reader>};
  });
}

template <>
ModeKernels<std::int32_t> mode_kernels<Isa::portable>() {
  return {longest_run, count_few, count_copies};
}

template <>
ModeKernels<std::int64_t> mode_kernels<Isa::portable>() {
  return {longest_run, count_few, count_copies};
}

}  // namespace samebits
