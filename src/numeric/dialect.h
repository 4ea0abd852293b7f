#pragma once

// The C++ side of the dialect in which src/numeric is written once for C++, CUDA and OpenCL C.
// The device side is src/device/prelude_*.cl.
#ifndef SB_DEVICE
#include <cstdint>

using sb_u8 = std::uint8_t;
using sb_u16 = std::uint16_t;
using sb_i32 = std::int32_t;
using sb_u32 = std::uint32_t;
using sb_i64 = std::int64_t;
using sb_u64 = std::uint64_t;

#define SB_FUNCTION inline

// A function of `sb_key`, a signed integer of the element's width. A kernel is built for one width.
#define SB_KEY_FUNCTION   \
  template <class sb_key> \
  constexpr
#endif
