#include "address_space.hpp"

#include <algorithm>

namespace standin::ptx {

AddressSpace::AddressSpace(const Program& program, std::span<const char> arguments,
                           std::span<const Buffer> buffers, unsigned warps)
    : races(program.shared_bytes, program.shared_grain, warps), shared_(program.shared_bytes) {
  for (const Variable& variable : program.variables) {
    const std::size_t offset = program.offsets[variables_.size()];
    const Space space = variable.space;
    const char* host = space == Space::shared     ? shared_.data() + offset
                       : space == Space::argument ? arguments.data() + offset
                       : space == Space::global   ? variable.contents.data()
                                                  : nullptr;
    variables_.push_back({space, variable.address, variable.bytes, const_cast<char*>(host), offset,
                          space == Space::shared || space == Space::local});
  }
  for (const auto& [address, bytes] : buffers)
    buffers_.push_back({Space::global, address, bytes.size(), bytes.data(), 0, true});
}

const Region* AddressSpace::find(std::uint64_t address, std::size_t bytes) const {
  const auto holds = [&](const Region& region) { return region.holds(address, bytes); };
  if (const std::size_t index = window_of(address); index < variables_.size())
    return holds(variables_[index]) ? &variables_[index] : nullptr;
  const auto found = std::ranges::find_if(buffers_, holds);
  return found == buffers_.end() ? nullptr : &*found;
}

void AddressSpace::start_group() {
  std::ranges::fill(shared_, static_cast<char>(kGarbage));
  races.pass_barrier();
}

}  // namespace standin::ptx
