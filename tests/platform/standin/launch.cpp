#include "launch.hpp"

#include <cfenv>
#include <cstring>
#include <set>

#include "fault.hpp"
#include "ptx/grid.hpp"

namespace standin {
namespace {

/// A GPU knows nothing of the calling thread's floating-point mode. STANDIN_ROUND_UP spoils it.
void run_in_device_mode(const std::function<void()>& work) {
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  if (!setting("STANDIN_ROUND_UP").empty()) std::fesetround(FE_UPWARD);
  work();
  std::fesetenv(&callers);
}

/// The allocations that the arguments after the first point into.
std::vector<Use> uses_of(const Module& module, const Memory& memory,
                         std::span<const char> arguments) {
  const ptx::Program& program = module.program;
  std::vector<Use> uses;
  for (std::size_t index = 0; index < program.variables.size(); ++index) {
    const ptx::Variable& parameter = program.variables[index];
    if (parameter.space != ptx::Space::argument || program.offsets[index] == 0) continue;
    std::uint64_t address = 0;
    require(parameter.bytes == sizeof address,
            "a parameter after the first that is not an address");
    std::memcpy(&address, &arguments[program.offsets[index]], sizeof address);
    if (address != 0) uses.push_back(memory.use(module.device, address, 0));
  }
  return uses;
}

}  // namespace

Launch prepare_launch(const Module& module, const Memory& memory, unsigned groups, unsigned threads,
                      std::span<const char> arguments) {
  const ptx::Program& program = module.program;
  require(groups > 0 && groups < 1U << 31, "a grid beyond the limits");
  require(threads > 0 && threads <= program.most_threads, "a work-group beyond the limits");
  if (arguments.size() != program.argument_bytes) {
    fault(module.name + " takes " + std::to_string(program.argument_bytes) +
          " bytes of arguments but got " + std::to_string(arguments.size()));
  }
  module.record_launch();

  const std::vector<Use> uses = uses_of(module, memory, arguments);
  std::size_t bytes = 0;
  for (const Use& use : std::set(uses.begin(), uses.end())) bytes += use->bytes.size();
  const auto work = [&program, groups, threads,
                     block = std::vector(arguments.begin(), arguments.end()), uses] {
    std::vector<ptx::Buffer> buffers;
    buffers.reserve(uses.size());
    for (const Use& use : uses) buffers.push_back({use->address, use->bytes});
    run_in_device_mode([&] { ptx::run_grid(program, block, buffers, groups, threads); });
  };
  return {work, bytes};
}

}  // namespace standin
