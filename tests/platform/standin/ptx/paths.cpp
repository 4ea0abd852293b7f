#include "paths.hpp"

#include <algorithm>
#include <limits>

#include "../fault.hpp"

namespace standin::ptx {

void Warp::blame(const Instruction& instruction, unsigned lane, const char* deed) const {
  fault(program->name + ' ' + deed + ", in thread " + std::to_string(index * kWarpSize + lane) +
        " of work-group " + std::to_string(registers[kGroupIndex][0]) +
        ", at: " + std::string(program->texts[&instruction - program->code.data()]));
}

void Paths::start(const Warp& warp, Lanes lanes) {
  warp_ = warp;
  lanes_ = lanes;
  ready_ = {{warp.program->start, lanes}};
}

const Instruction* Paths::run() {
  while (!ready_.empty()) {
    const Path hindmost = ready_.back();
    ready_.pop_back();
    follow(hindmost);
  }
  if (waiting_.empty()) return nullptr;
  for (const Path& path : waiting_) {
    if (at(path).flow == Flow::warp_meeting)
      warp_.blame(at(path), std::countr_zero(path.lanes), "waits for lanes that never come");
  }
  const Path& path = waiting_.front();
  if (path.lanes != lanes_)
    warp_.blame(at(path), std::countr_zero(path.lanes),
                "waits at a barrier that others never reach");
  return &at(path);
}

unsigned Paths::ayes() const {
  const Instruction& barrier = at(waiting_.front());
  return barrier.run == nullptr ? 0
                                : std::popcount(warp_.lanes_where(barrier.operands[2]) & lanes_);
}

void Paths::release(unsigned ayes) {
  const Path path = waiting_.front();
  waiting_.clear();
  warp_.ayes = ayes;
  if (at(path).run != nullptr) at(path).run(warp_, at(path), lanes_);
  ready_.push_back({path.place + 1, lanes_});
}

Paths::Path* Paths::add(std::vector<Path>& paths, Path path) {
  if (path.lanes == 0) return nullptr;
  const auto next =
      std::ranges::find_if(paths, [&](Path other) { return other.place <= path.place; });
  if (next == paths.end() || next->place != path.place) return &*paths.insert(next, path);
  next->lanes |= path.lanes;
  return &*next;
}

void Paths::follow(Path path) {
  const Instruction* code = warp_.program->code.data();
  const std::size_t end =
      ready_.empty() ? std::numeric_limits<std::size_t>::max() : ready_.back().place;
  while (path.place < end) {
    const Instruction& instruction = code[path.place++];
    Lanes lanes = path.lanes;
    if (instruction.guard != kNoRegister) {
      const Lanes chosen = warp_.lanes_where(instruction.guard);
      lanes &= instruction.guard_negated ? ~chosen : chosen;
      if (lanes == 0) continue;
    }
    if (instruction.flow == Flow::next) {
      instruction.run(warp_, instruction, lanes);
    } else if (instruction.flow == Flow::jump && lanes == path.lanes) {
      path.place = instruction.offset;
    } else if (instruction.flow == Flow::rounded) {
      const int usual = std::fegetround();
      std::fesetround(instruction.rounding);
      instruction.run(warp_, instruction, lanes);
      std::fesetround(usual);
    } else {
      steer({path.place - 1, lanes});
      path.lanes &= ~lanes;
      break;
    }
  }
  add(ready_, path);
}

void Paths::steer(Path path) {
  const Instruction& instruction = at(path);
  if (instruction.flow == Flow::jump) {
    add(ready_, {instruction.offset, path.lanes});
  } else if (instruction.flow == Flow::jump_indirect) {
    for_each_lane(path.lanes, [&](unsigned lane) {
      add(ready_,
          {static_cast<std::uint32_t>(warp_.operand(instruction, 0)[lane]), Lanes{1} << lane});
    });
  } else if (instruction.flow == Flow::warp_meeting) {
    meet(path);
  } else if (instruction.flow == Flow::barrier) {
    add(waiting_, path);
  }
}

/// Stricter than a GPU, where lanes may meet at different instructions, or be named and have left.
void Paths::meet(Path path) {
  const Instruction& instruction = at(path);
  const Row& named = warp_.operand(instruction, instruction.operand_count - 1);
  const auto members_for = [&](unsigned lane) { return static_cast<Lanes>(named[lane]) & lanes_; };
  Lanes& arrived = add(waiting_, path)->lanes;
  for (Lanes left = path.lanes; left != 0;) {
    const unsigned first = std::countr_zero(left);
    const Lanes members = members_for(first);
    if (!has_lane(members, first)) warp_.blame(instruction, first, "is not in its own mask");
    left &= ~members;
    if ((members & ~arrived) != 0) continue;
    for_each_lane(members, [&](unsigned lane) {
      if (members_for(lane) != members) warp_.blame(instruction, lane, "meets with another mask");
    });
    arrived &= ~members;
    instruction.run(warp_, instruction, members);
    add(ready_, {path.place + 1, members});
  }
  std::erase_if(waiting_, [](Path waiting) { return waiting.lanes == 0; });
}

}  // namespace standin::ptx
