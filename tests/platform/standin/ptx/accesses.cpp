// Loads, stores and atomics. Each is checked for its bounds, its alignment, its space and races.

#include <cstring>

#include "address_space.hpp"
#include "lanewise.hpp"

namespace standin::ptx {
namespace {

/// The memory that each lane of one instruction reaches.
template <Access kAccess, std::size_t kBytes>
class Places {
 public:
  Places(Warp& warp, const Instruction& instruction, std::size_t operand)
      : warp_(warp), instruction_(instruction), bases_(warp.operand(instruction, operand)) {}

  char* of(unsigned lane) {
    u64 address = bases_[lane] + instruction_.offset;
    // An address in shared memory may have come in a 32-bit register.
    if (instruction_.space == Space::shared) address = static_cast<u32>(address);
    if (!region_.holds(address, kBytes)) region_ = look_up(lane, address);
    if (address % kBytes != 0) warp_.blame(instruction_, lane, "uses a misaligned address");
    within_ = address - region_.address;
    if (region_.space != Space::local) return region_.host + within_;
    return warp_.frames + lane * warp_.program->frame_bytes + region_.offset + within_;
  }

  /// For the place that was last asked for.
  void check_races(unsigned lane, Access access = kAccess) const {
    if (region_.space == Space::shared &&
        warp_.memory->races.note(access, warp_.index, lane, region_.offset + within_, kBytes)) {
      warp_.blame(instruction_, lane, "has a race in shared memory");
    }
  }

  /// Whether every lane reads what the one last asked for does, with no race to look for.
  [[nodiscard]] bool is_uniform() const {
    if (region_.space == Space::local || region_.space == Space::shared) return false;
    u64 differences = 0;
    for (const u64 base : bases_) differences |= base ^ bases_[0];
    return differences == 0;
  }

 private:
  [[nodiscard]] const Region& look_up(unsigned lane, u64 address) const {
    constexpr bool kReads = kAccess == Access::read;
    const Region* found = warp_.memory->find(address, kBytes);
    if (found == nullptr || !(kReads || found->writable))
      warp_.blame(instruction_, lane, kReads ? "reads out of bounds" : "writes out of bounds");
    if (instruction_.space != Space::generic && instruction_.space != found->space)
      warp_.blame(instruction_, lane, "uses an address of another space");
    return *found;
  }

  Warp& warp_;
  const Instruction& instruction_;
  const Row& bases_;
  Region region_;
  std::size_t within_ = 0;
};

template <class T, std::size_t kCount>
void load(Warp& warp, const Instruction& instruction, Lanes lanes) {
  std::array<T, kCount> values;
  Places<Access::read, sizeof values> places(warp, instruction, kCount);
  if (lanes == kAllLanes) {
    std::memcpy(&values, places.of(0), sizeof values);
    if (places.is_uniform()) {
      for (std::size_t k = 0; k < kCount; ++k)
        warp.operand(instruction, k).fill(to_register(values[k]));
      return;
    }
  }
  for_each_lane(lanes, [&](unsigned lane) {
    std::memcpy(&values, places.of(lane), sizeof values);
    places.check_races(lane);
    for (std::size_t k = 0; k < kCount; ++k)
      warp.operand(instruction, k)[lane] = to_register(values[k]);
  });
}

template <class T, std::size_t kCount>
void store(Warp& warp, const Instruction& instruction, Lanes lanes) {
  std::array<T, kCount> values;
  Places<Access::write, sizeof values> places(warp, instruction, 0);
  for_each_lane(lanes, [&](unsigned lane) {
    for (std::size_t k = 0; k < kCount; ++k)
      values[k] = from_register<T>(warp.operand(instruction, k + 1)[lane]);
    char* place = places.of(lane);
    const bool changes = std::memcmp(place, &values, sizeof values) != 0;
    places.check_races(lane, changes ? Access::write : Access::rewrite);
    std::memcpy(place, &values, sizeof values);
  });
}

template <class T, class Combine>
void update(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Places<Access::atomic, sizeof(T)> places(warp, instruction, 1);
  // The highest lane goes first, since a kernel may rely on no order and is likelier to on the
  // other.
  for (unsigned lane = kWarpSize; lane-- > 0;) {
    if (!has_lane(lanes, lane)) continue;
    char* place = places.of(lane);
    places.check_races(lane);
    T old;
    std::memcpy(&old, place, sizeof old);
    const T combined = Combine()(old, from_register<T>(warp.operand(instruction, 2)[lane]));
    std::memcpy(place, &combined, sizeof combined);
    warp.operand(instruction, 0)[lane] = to_register(old);
  }
}

template <class T, std::size_t kCount>
Instruction transfer(bool loads) {
  return {.run = loads ? load<T, kCount> : store<std::make_unsigned_t<T>, kCount>,
          .operand_count = kCount + 1};
}

Meaning load_or_store(Opcode& opcode) {
  opcode.ignore({"nc", "volatile", "ca", "cg", "cs"});
  const bool loads = opcode.name == "ld";
  // Floats move as their bits, and only a sign that has somewhere to spread matters.
  const Type type = {opcode.type.kind == 's' && opcode.type.bits < 64 ? 's' : 'u',
                     opcode.type.bits};
  return with_type<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, u32, u64>(
      type, [&]<class T>(T) {
        if (opcode.take("v4")) return transfer<T, 4>(loads);
        return opcode.take("v2") ? transfer<T, 2>(loads) : transfer<T, 1>(loads);
      });
}

Meaning atomic(Opcode& opcode) {
  return with_type<std::int32_t, u32, std::int64_t, u64>(opcode.type, [&]<class T>(T) {
    return with_combiner<T>(opcode, []<class Combine>(Combine) {
      return Instruction{.run = update<T, Combine>, .operand_count = 3};
    });
  });
}

Space take_space(Opcode& opcode) {
  if (opcode.take("global") || opcode.take("const")) return Space::global;
  if (opcode.take("shared")) return Space::shared;
  if (opcode.take("local")) return Space::local;
  // A parameter lies among the arguments or in the frame.
  opcode.take("param");
  return Space::generic;
}

}  // namespace

Meaning memory_instruction(Opcode& opcode) {
  const std::string_view name = opcode.name;
  if (name == "membar" || name == "fence") {
    // Every access takes effect at once.
    opcode.ignore({"cta", "gl", "gpu", "sys", "sc", "acq_rel"});
    return Instruction{.run = [](Warp&, const Instruction&, Lanes) {}};
  }
  Meaning found;
  if (name == "ld" || name == "st") found = load_or_store(opcode);
  if (name == "atom" || name == "red") found = atomic(opcode);
  if (!found) return found;
  opcode.ignore({"relaxed", "cta", "gpu"});
  found->space = take_space(opcode);
  return found;
}

}  // namespace standin::ptx
