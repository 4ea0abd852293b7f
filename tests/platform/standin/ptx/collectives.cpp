// Barriers, shuffles and votes. The scheduler runs each only when all who take part have arrived.

#include <functional>

#include "address_space.hpp"
#include "lanewise.hpp"

namespace standin::ptx {
namespace {

void broadcast(Row& result, Lanes lanes, u64 value) {
  for_each_lane(lanes, [&](unsigned lane) { result[lane] = value; });
}

enum class Shuffle { up, down, butterfly, indexed };

/// Operands: the result, whether the lane was in range, the value, the lane, and the bounds.
template <Shuffle kMode>
void shuffle(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Row offered = warp.operand(instruction, 2);
  for_each_lane(lanes, [&](unsigned own) {
    const int lane = static_cast<int>(own);
    const int given = from_register<int>(warp.operand(instruction, 3)[own]) & 31;
    const int bounds = from_register<int>(warp.operand(instruction, 4)[own]);
    const int segment = bounds >> 8 & 31;
    const int limit = (lane & segment) | (bounds & 31 & ~segment);
    const int wanted = kMode == Shuffle::up          ? lane - given
                       : kMode == Shuffle::down      ? lane + given
                       : kMode == Shuffle::butterfly ? lane ^ given
                                                     : (lane & segment) | (given & ~segment);
    const bool in_range = kMode == Shuffle::up ? wanted >= limit : wanted <= limit;
    const unsigned from = in_range ? wanted : lane;
    warp.operand(instruction, 0)[own] = has_lane(lanes, from) ? offered[from] : kGarbage;
    warp.operand(instruction, 1)[own] = to_register(in_range);
  });
}

template <class Verdict>
void vote(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Lanes ayes = warp.lanes_where(instruction.operands[1]) & lanes;
  broadcast(warp.operand(instruction, 0), lanes, to_register(Verdict()(ayes, lanes)));
}

template <class T>
void match_any(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Row offered = warp.operand(instruction, 1);
  for_each_lane(lanes, [&](unsigned lane) {
    Lanes peers = 0;
    for (unsigned other = 0; other < kWarpSize; ++other)
      peers |= Lanes{from_register<T>(offered[other]) == from_register<T>(offered[lane])} << other;
    warp.operand(instruction, 0)[lane] = peers & lanes;
  });
}

template <class T, class Combine>
void reduce(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Row& offered = warp.operand(instruction, 1);
  T total = from_register<T>(offered[std::countr_zero(lanes)]);
  for_each_lane(lanes & (lanes - 1),
                [&](unsigned lane) { total = Combine()(total, from_register<T>(offered[lane])); });
  broadcast(warp.operand(instruction, 0), lanes, to_register(total));
}

/// Of the warp's instructions, only this one orders its accesses to memory.
void synchronise(Warp& warp, const Instruction& /*instruction*/, Lanes lanes) {
  warp.memory->races.pass_warp_barrier(warp.index, lanes);
}

template <class Verdict>
void count(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const u64 threads = warp.registers[kThreadCount][0];
  broadcast(warp.operand(instruction, 0), lanes, to_register(Verdict()(warp.ayes, threads)));
}

Meaning meeting(Handler run, std::uint8_t operands, Flow flow = Flow::warp_meeting) {
  if (run == nullptr) return std::nullopt;
  return Instruction{.run = run, .flow = flow, .operand_count = operands};
}

Handler shuffle_for(Opcode& opcode) {
  if (opcode.take("up")) return shuffle<Shuffle::up>;
  if (opcode.take("down")) return shuffle<Shuffle::down>;
  if (opcode.take("bfly")) return shuffle<Shuffle::butterfly>;
  return opcode.take("idx") ? shuffle<Shuffle::indexed> : nullptr;
}

// Verdicts on the ayes and on all who voted, as sets of lanes or as counts.
using Tally = decltype([](u64 ayes, u64 /*all*/) { return ayes; });
using Any = decltype([](u64 ayes, u64 /*all*/) { return ayes != 0; });
using All = std::equal_to<u64>;
using Unanimous = decltype([](u64 ayes, u64 all) { return ayes == 0 || ayes == all; });

Handler vote_for(Opcode& opcode) {
  if (opcode.take("ballot")) return vote<Tally>;
  if (opcode.take("any")) return vote<Any>;
  if (opcode.take("all")) return vote<All>;
  return opcode.take("uni") ? vote<Unanimous> : nullptr;
}

Handler count_for(Opcode& opcode) {
  if (opcode.take("popc")) return count<Tally>;
  if (opcode.take("or")) return count<Any>;
  return opcode.take("and") ? count<All> : nullptr;
}

Meaning barrier(Opcode& opcode) {
  opcode.ignore({"cta", "aligned"});
  if (opcode.take("red")) return meeting(count_for(opcode), 3, Flow::barrier);
  if (!opcode.take("sync")) return std::nullopt;
  if (opcode.take("warp")) return meeting(synchronise, 1);
  return Instruction{.flow = Flow::barrier, .operand_count = 1};
}

}  // namespace

Meaning collective(Opcode& opcode) {
  const std::string_view name = opcode.name;
  if (name == "bar" || name == "barrier") return barrier(opcode);
  if (name == "trap") {
    return Instruction{.run = [](Warp& warp, const Instruction& instruction, Lanes lanes) {
      warp.blame(instruction, std::countr_zero(lanes), "traps");
    }};
  }
  if (!opcode.take("sync")) return std::nullopt;
  if (name == "shfl") return meeting(shuffle_for(opcode), 6);
  if (name == "vote") return meeting(vote_for(opcode), 3);
  if (name == "match" && opcode.take("any"))
    return meeting(opcode.type.bits == 64 ? match_any<u64> : match_any<u32>, 3);
  if (name != "redux") return std::nullopt;
  return with_type<std::int32_t, u32>(opcode.type, [&]<class T>(T) {
    return with_combiner<T>(opcode,
                            []<class Combine>(Combine) { return meeting(reduce<T, Combine>, 3); });
  });
}

}  // namespace standin::ptx
