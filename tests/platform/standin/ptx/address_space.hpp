#pragma once

#include <span>
#include <vector>

#include "races.hpp"

namespace standin::ptx {

/// Device memory that a launch was given.
struct Buffer {
  std::uint64_t address;
  std::span<char> bytes;
};

struct Region {
  Space space = Space::generic;
  std::uint64_t address = 0;
  std::size_t bytes = 0;
  /// Null for local memory, which each warp brings.
  char* host = nullptr;
  /// Within shared memory or a frame.
  std::size_t offset = 0;
  bool writable = false;

  [[nodiscard]] bool holds(std::uint64_t at, std::size_t count) const {
    return at - address < bytes && count <= bytes - (at - address);
  }
};

/// All that a launch may touch: its variables, its arguments and the buffers that those point into.
class AddressSpace {
 public:
  AddressSpace(const Program& program, std::span<const char> arguments,
               std::span<const Buffer> buffers, unsigned warps);

  /// Null unless all the bytes lie in one variable or buffer.
  [[nodiscard]] const Region* find(std::uint64_t address, std::size_t bytes) const;

  /// Leaves nothing in shared memory for the next work-group to rely on.
  void start_group();

  Races races;

 private:
  std::vector<char> shared_;
  std::vector<Region> variables_, buffers_;
};

}  // namespace standin::ptx
