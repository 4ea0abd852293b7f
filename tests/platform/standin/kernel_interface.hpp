#pragma once

// What passes between the stand-in and a kernel built for the host. No standard header is included,
// as each of the kernels would pay for it.

struct StandinIndex {
  unsigned x, y, z;
};

/// The running thread.
struct StandinPlace {
  StandinIndex thread, group, threads, groups;
};

/// Each kernel's library exports one, as `standin_kernel`.
struct StandinKernel {
  void (*run)(const char* arguments);
  unsigned long argument_bytes;
  char* shared_begin;
  char* shared_end;
  /// The whole library, which holds the kernel's constant tables.
  const char* library_begin;
  const char* library_end;
};

extern "C" {
StandinPlace standin_place() __attribute__((pure));
void standin_barrier();
/// Every thread of a warp gives a value, and gets that of `lane`.
unsigned long long standin_shuffle(unsigned mask, unsigned long long value, unsigned lane);
/// Every thread of a warp gives a value, and gets a bit for each that is not zero.
unsigned standin_ballot(unsigned mask, unsigned long long value);
}
