#include "memory.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "fault.hpp"

namespace standin {

std::uint64_t Memory::allocate(int device, std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  require(bytes > 0, "an empty allocation");
  if (bytes > std::stoull(setting("STANDIN_MEMORY", "4000000000")) - used_bytes_[device]) return 0;
  used_bytes_[device] += bytes;
  const std::size_t padded = (bytes / kAlignment + 2) * kAlignment;
  const std::span storage(static_cast<char*>(std::aligned_alloc(kAlignment, padded)), bytes);
  std::ranges::fill(storage, '\xa5');
  const std::uint64_t address = next_address_;
  next_address_ += padded;
  live_[address] = std::make_shared<Allocation>(Allocation{device, address, storage});
  return address;
}

void Memory::free(int device, std::uint64_t address) { free_later(device, address)(); }

std::function<void()> Memory::free_later(int device, std::uint64_t address) {
  require(use(device, address, 0)->address == address, "freeing the middle of an allocation");
  used_bytes_[device] -= live_.at(address)->bytes.size();
  return [this, address] {
    const Use freed = std::move(live_.extract(address).mapped());
    require(freed.use_count() == 1, "freeing memory that queued work still uses");
    std::free(freed->bytes.data());
  };
}

void Memory::adopt(int device, std::span<char> bytes) {
  const auto address = std::bit_cast<std::uint64_t>(bytes.data());
  if (const Use earlier = find(address)) live_.erase(earlier->address);
  live_.erase(live_.lower_bound(address), live_.lower_bound(address + bytes.size()));
  live_[address] = std::make_shared<Allocation>(Allocation{device, address, bytes});
}

Use Memory::find(std::uint64_t address) const {
  const auto after = live_.upper_bound(address);
  if (after == live_.begin()) return nullptr;
  const Use& below = std::prev(after)->second;
  return address - below->address < below->bytes.size() ? below : nullptr;
}

Use Memory::use(int device, std::uint64_t address, std::size_t bytes) const {
  Use found = find(address);
  require(found != nullptr, "an address that was freed or never allocated");
  require(found->device == device, "an address on another device");
  require(bytes <= found->bytes.size() - (address - found->address), "a copy out of bounds");
  return found;
}

}  // namespace standin
