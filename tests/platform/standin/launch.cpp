#include "launch.hpp"

#include <cfenv>
#include <cstring>
#include <numeric>

#include "accesses.hpp"
#include "fault.hpp"
#include "fibers.hpp"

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

}  // namespace

std::function<void()> prepare_launch(const Module& module, const Memory& memory, unsigned groups,
                                     unsigned threads, std::span<const char> arguments) {
  require(groups > 0 && groups < 1U << 31, "a grid beyond the limits");
  require(threads > 0 && threads <= module.most_threads, "a work-group beyond the limits");
  const std::size_t expected =
      std::reduce(module.parameter_bytes.begin(), module.parameter_bytes.end());
  if (arguments.size() != expected) {
    fault(module.name + " takes " + std::to_string(expected) + " bytes of arguments but got " +
          std::to_string(arguments.size()));
  }

  std::vector<char> block(arguments.begin(), arguments.end());
  std::vector<Use> uses;
  std::size_t offset = module.parameter_bytes.front();
  for (const std::size_t bytes : std::span(module.parameter_bytes).subspan(1)) {
    std::uint64_t address = 0;
    require(bytes == sizeof address, "a parameter after the first that is not an address");
    std::memcpy(&address, &block[offset], bytes);
    if (address != 0) {
      const char* on_host =
          uses.emplace_back(memory.use(module.device, address, 0))->on_host(address);
      std::memcpy(&block[offset], &on_host, bytes);
    }
    offset += bytes;
  }
  module.record_launch();

  return [&module, groups, threads, block, uses] {
    const StandinKernel& kernel = *module.on_host;
    std::vector<std::span<const char>> writable = {fiber_stacks(),
                                                   {kernel.shared_begin, kernel.shared_end}};
    for (const Use& use : uses) writable.emplace_back(use->bytes);
    confine(module.name, writable, {block, {kernel.library_begin, kernel.library_end}});
    run_in_device_mode([&] { run_grid(kernel, block.data(), groups, threads); });
  };
}

}  // namespace standin
