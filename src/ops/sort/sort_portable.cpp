#include <algorithm>

#include "ops/sort/keys_portable.hpp"
#include "ops/sort/sort_kernels.hpp"

namespace samebits {
namespace {

template <class Key>
void sort(Key* keys, Key* /*spare*/, std::int64_t count, KeyRange /*range*/) {
  std::sort(keys, keys + count);
}

}  // namespace

template <>
LoadKeys key_loader<Isa::portable>(const KeyCodec& codec) {
  return visit_reader(codec,
                      []<class Reader>() -> LoadKeys { return portable::load_keys<Reader>; });
}

template <>
SortKernels<std::int32_t> sort_kernels<Isa::portable>() {
  return {sort, portable::partition};
}

template <>
SortKernels<std::int64_t> sort_kernels<Isa::portable>() {
  return {sort, portable::partition};
}

}  // namespace samebits
