#include "device/packets.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/text.hpp"

namespace samebits {
namespace {

thread_local bool as_if_large = false;

int access_to(const PacketArray& array, int elements) {
  if (array.stride == 0) return SB_REPEATED;
  const bool is_aligned = array.starts % (static_cast<std::uint64_t>(elements) * array.bytes) == 0;
  return array.stride == 1 && is_aligned ? SB_WHOLE : SB_SPREAD;
}

}  // namespace

AsIfLarge::AsIfLarge(bool active) : before_(std::exchange(as_if_large, active)) {}
AsIfLarge::~AsIfLarge() { as_if_large = before_; }
bool AsIfLarge::is_active() { return as_if_large; }

bool deserves_packets(std::int64_t elements) {
  // A large GPU holds about this many threads, so up to here each element gets one at once.
  constexpr std::int64_t kLeast = 1 << 18;
  return elements >= kLeast || as_if_large;
}

std::uint64_t inverse_of(std::int64_t size) {
  __extension__ using Wide = unsigned __int128;
  size = std::max<std::int64_t>(size, 1);
  return static_cast<std::uint64_t>(((Wide{1} << (63 + ceil_log2(size))) + size - 1) / size);
}

void PacketArray::starts_at(const View& array) {
  const Location& at = array.location();
  repeats_every(at.offset);
  // An OpenCL buffer has no address, and is aligned for every type.
  if (at.device.kind() == Device::Kind::cuda) starts |= reinterpret_cast<std::uintptr_t>(at.base);
}

PacketPlan plan_packets(std::span<const PacketArray> arrays, int rank, std::int64_t length,
                        int most) {
  int elements = most;
  for (const PacketArray& array : arrays) {
    if (array.stride != 0 || array.is_stored) elements = std::min(elements, 16 / array.bytes);
  }
  // A packet stays within the innermost loop. Stores that are spread coalesce only if they are
  // of one element.
  const auto is_spread = [&](const PacketArray& array) {
    return array.is_stored && access_to(array, elements) != SB_WHOLE;
  };
  while (elements > 1 &&
         ((rank > 1 && length % elements != 0) || std::ranges::any_of(arrays, is_spread)))
    elements /= 2;

  std::string types;
  std::string accesses;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    types += concat("(array) == ", i, " ? ", arrays[i].type, " : ");
    accesses += concat("(array) == ", i, " ? ", access_to(arrays[i], elements), " : ");
  }
  return {elements, concat("#define SB_PACKET ", elements, "\n#define SB_RANK ", rank,
                           "\n#define SB_TYPE_OF(array) (", types,
                           "0)\n#define SB_ACCESS_OF(array) (", accesses, "0)\n")};
}

}  // namespace samebits
