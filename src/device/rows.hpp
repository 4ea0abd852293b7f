#pragma once

#include <cstdint>

#include "core/layout.hpp"
#include "device/accelerator.hpp"
#include "device/rows.h"

namespace samebits {

SbRows device_rows(const Rows& rows, const View& x);

struct TeamPlan {
  SbTeams teams;
  std::int64_t groups;
};

/// Deals threads to rows so that loads coalesce and the device fills, whatever the shape. With
/// `may_slice`, few long rows are cut, and the caller must merge the slices' results. `threads` is
/// the power of two of them that a work-group has room for.
TeamPlan plan_teams(const Accelerator& accelerator, const Rows& rows, bool may_slice,
                    int threads = kGroupSize);

}  // namespace samebits
