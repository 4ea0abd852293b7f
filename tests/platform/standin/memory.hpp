#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>

namespace standin {

struct Allocation {
  int device;
  std::uint64_t address;
  std::span<char> bytes;

  [[nodiscard]] char* on_host(std::uint64_t at) const { return bytes.data() + (at - address); }
};

/// Queued work holds one of these for each allocation that it uses.
using Use = std::shared_ptr<const Allocation>;

/// Device memory. Its addresses are made up, so the host crashes if it follows one, and are never
/// given out twice, so a stale one is always noticed.
class Memory {
 public:
  /// Zero when the device is full. STANDIN_MEMORY is its size in bytes.
  std::uint64_t allocate(int device, std::size_t bytes);
  void free(int device, std::uint64_t address);
  /// In a stream's order: the room counts as free at once, and the function ends the allocation.
  std::function<void()> free_later(int device, std::uint64_t address);
  /// Lets kernels reach host memory by its own address, in place of any that lay there before.
  void adopt(int device, std::span<char> bytes);

  /// Null for an address that is not in a live allocation.
  [[nodiscard]] Use find(std::uint64_t address) const;
  /// The same, but anything other than that many bytes on that device is a fault.
  [[nodiscard]] Use use(int device, std::uint64_t address, std::size_t bytes) const;

 private:
  std::map<std::uint64_t, Use> live_;
  std::map<int, std::size_t> used_bytes_;
  std::uint64_t next_address_ = std::uint64_t{1} << 54;
};

}  // namespace standin
