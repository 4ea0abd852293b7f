#include "device/resident.hpp"

#include <mutex>
#include <set>

#include "device/accelerator.hpp"
#include "device/caller.hpp"
#include "device/placement.hpp"

namespace samebits {

Tensor make_resident(Device device, const std::function<Tensor()>& make) {
  const cuda::OnStream ours(nullptr);
  Tensor table = make();
  if (!share_memory(table.device(), device)) table = reachable_from(device, table);
  if (device.kind() == Device::Kind::cuda) Accelerator::of(device).driver().finish();
  return table;
}

Tensor use_resident(Tensor table) {
  if (caller_on(table.device()) == nullptr) return table;
  Accelerator& accelerator = Accelerator::of(table.device());
  accelerator.mark_lent(table.location().base);
  if (accelerator.driver().is_capturing()) {
    static std::mutex mutex;
    // Nothing tells when a graph has been replayed for the last time.
    static auto* const captured = new std::set<std::shared_ptr<const void>>;
    const std::lock_guard lock(mutex);
    captured->insert(table.owner());
  }
  return table;
}

}  // namespace samebits
