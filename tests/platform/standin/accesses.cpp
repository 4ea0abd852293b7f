#include "accesses.hpp"

#include <bit>
#include <cstdint>

#include "fault.hpp"

namespace standin {
namespace {

using Regions = std::vector<std::span<const char>>;

struct Confinement {
  std::string kernel;
  Regions writable;
  Regions read_only;
};

// Never destroyed: queued kernels still run at exit.
Confinement& confinement = *new Confinement;

bool inside(const Regions& regions, const void* address, std::size_t bytes) {
  for (const auto& region : regions) {
    const auto offset =
        std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(region.data());
    if (offset < region.size() && bytes <= region.size() - offset) return true;
  }
  return false;
}

[[noreturn]] void blame(const char* deed) { fault(confinement.kernel + ' ' + deed); }

void check_load(const void* address, std::size_t bytes) {
  if (!inside(confinement.writable, address, bytes) &&
      !inside(confinement.read_only, address, bytes)) {
    blame("reads out of bounds");
  }
}

void check_store(const void* address, std::size_t bytes) {
  if (!inside(confinement.writable, address, bytes)) blame("writes out of bounds");
}

}  // namespace

void confine(const std::string& kernel, Regions writable, Regions read_only) {
  confinement = {kernel, std::move(writable), std::move(read_only)};
}

// The calls that -fsanitize=thread,alignment inserts, under the names that compilers give them.
// NOLINTBEGIN
#define STANDIN_SIZED_HOOKS(bytes)                                       \
  void __tsan_read##bytes(void* at) { check_load(at, bytes); }           \
  void __tsan_write##bytes(void* at) { check_store(at, bytes); }         \
  void __tsan_unaligned_read##bytes(void* at) { check_load(at, bytes); } \
  void __tsan_unaligned_write##bytes(void* at) { check_store(at, bytes); }

extern "C" {
STANDIN_SIZED_HOOKS(1)
STANDIN_SIZED_HOOKS(2)
STANDIN_SIZED_HOOKS(4)
STANDIN_SIZED_HOOKS(8)
STANDIN_SIZED_HOOKS(16)
void __tsan_read_range(void* at, std::size_t bytes) { check_load(at, bytes); }
void __tsan_write_range(void* at, std::size_t bytes) { check_store(at, bytes); }
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __ubsan_handle_type_mismatch_v1(void*, void*) { blame("uses a misaligned address"); }
}
// NOLINTEND

}  // namespace standin
