#pragma once

// Memory that another library lends to one call stays valid until our last kernel has used it.
// Nothing here drops an owner, since that may need a lock that only the caller knows of.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "samebits/streams.hpp"

namespace samebits::loans {

struct Terms {
  Device device;
  /// Where the lender will next touch the memory. JAX, for one, does not say.
  std::optional<cuda::Stream> stream;
  std::int64_t bytes = 0;
  /// Whether the lender itself keeps the memory from reuse while that stream has work for it.
  bool is_guarded = false;
};

using Owner = std::shared_ptr<const void>;

/// Call it before a call queues any work. Our stream then waits for the lender's.
void begin(const Terms& terms);

/// Call it once a call has queued all its work, or has failed. The lender's stream then waits for
/// ours, and the owner is kept until ours has passed. Without a stream, the host waits instead.
/// Owners that need no more keeping are added to `repaid`.
void settle(const Terms& terms, const Owner& owner, std::vector<Owner>& repaid) noexcept;

/// Blocks until some kept owners are no longer needed, and returns them. None means closed.
std::vector<Owner> await_repaid();

/// Waits for all kept owners and returns them. From then on `settle` keeps none.
std::vector<Owner> close();

}  // namespace samebits::loans
