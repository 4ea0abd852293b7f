#pragma once

// Tables that outlive a call. They lie in our own memory, where any caller's stream may read them.

#include <functional>

#include "samebits/tensor.hpp"

namespace samebits {

/// `make` runs on our own stream, and may leave the table on the host. This waits for the result.
Tensor make_resident(Device device, const std::function<Tensor()>& make);

/// Call it for each use. A graph that is being captured keeps the table for good.
Tensor use_resident(Tensor table);

}  // namespace samebits
