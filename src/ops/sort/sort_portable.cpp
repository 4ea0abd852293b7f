#include <algorithm>

#include "ops/sort/keys_portable.hpp"
#include "ops/sort/sort_kernels.hpp"

namespace samebits {
namespace {

template <class Key>
void sort(Key* keys, Key* /*spare*/, std::int64_t count, KeyRange /*range*/) {
  std::sort(keys, keys + count);
}

template <class Key>
std::int64_t partition(const Key* from, Key* to, std::int64_t count, Key pivot) {
  // Both free ends are written and one is kept, as a branch here would be a coin toss.
  std::int64_t left = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    to[left] = from[i];
    to[count - 1 - (i - left)] = from[i];
    left += from[i] <= pivot ? 1 : 0;
  }
  return left;
}

}  // namespace

template <>
LoadKeys key_loader<Isa::portable>(const KeyCodec& codec) {
  return visit_reader(codec,
                      []<class Reader>() -> LoadKeys { return portable::load_keys<Reader>; });
}

template <>
SortKernels<std::int32_t> sort_kernels<Isa::portable>() {
  return {sort, partition};
}

template <>
SortKernels<std::int64_t> sort_kernels<Isa::portable>() {
  return {sort, partition};
}

}  // namespace samebits
