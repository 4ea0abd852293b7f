#include <vector>

#include "core/entry_point.hpp"
#include "core/gather.hpp"
#include "core/layout.hpp"
#include "core/sha256.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"

namespace samebits {

std::string digest(const View& x) {
  return entry_point("digest", [&] {
    constexpr std::int64_t kBlock = 1024;
    const Tensor host = reachable_from(Device(), x);
    const Extents extents = extents_of(host);
    const int size = size_of(x.dtype());
    Sha256 hash;
    hash.add(concat(x.dtype(), '[', join(x.shape(), ","), "]\n"));
    if (host.is_contiguous()) {
      hash.add(host.bytes(), x.size() * size);
      return hash.finish();
    }
    std::vector<std::byte> block(kBlock * size);
    for (std::int64_t begin = 0; begin < x.size(); begin += kBlock) {
      const std::int64_t count = std::min(kBlock, x.size() - begin);
      gather(block.data(), host.bytes(), size, extents, begin, begin + count);
      hash.add(block.data(), count * size);
    }
    return hash.finish();
  });
}

}  // namespace samebits
