#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "samebits/tensor.hpp"

namespace samebits::graph {

/// Gives the host memory of one run's spent arrays to its later ones. Fresh pages from the system
/// take longer than most steps, and a device has a pool of its own.
class Recycler {
 public:
  Tensor make(DType dtype, const Shape& shape, Device device) {
    const std::int64_t count = element_count(shape);
    if (!device.is_host() || count < kFewestElements) return {dtype, shape, device};
    auto best = blocks_.end();
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      // A result may outlive the run, and should not keep much more than itself alive.
      const std::int64_t room = block->bytes / size_of(dtype);
      const bool fits = block->is_spent() && room >= count && room / 2 <= count;
      if (fits && (best == blocks_.end() || block->bytes < best->bytes)) best = block;
    }
    if (best != blocks_.end()) {
      return {View({best->memory.get(), 0, device}, dtype, shape, contiguous_strides(shape)),
              best->memory};
    }
    // No spent one fits, and they would only add to the peak.
    std::erase_if(blocks_, [](const Block& block) { return block.is_spent(); });
    Tensor made(dtype, shape, device);
    blocks_.push_back({made.owner(), count * size_of(dtype)});
    return made;
  }

 private:
  static constexpr std::int64_t kFewestElements = 1 << 14;

  struct Block {
    std::shared_ptr<const void> memory;
    std::int64_t bytes;

    [[nodiscard]] bool is_spent() const { return memory.use_count() == 1; }
  };

  std::vector<Block> blocks_;
};

}  // namespace samebits::graph
