#pragma once

// Other libraries' CUDA memory. Each such tensor that a binding is given is settled when the
// binding's work ends, so that no operation has to remember it, and none can forget.

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <vector>

#include "device/loans.hpp"

namespace samebits::python {

/// A library that lets us work on its stream and in its memory, on one device.
struct Framework {
  /// From a number of bytes to a block of that size and its address.
  nanobind::object allocate;
  /// As in `loans::Terms`.
  bool guards_memory;
  /// As in `cuda::Caller`.
  bool asserts_on_device;
};

using SharedFramework = std::shared_ptr<const Framework>;

/// A tensor on CUDA memory that `owner` keeps alive, and that its library uses on `stream`.
Tensor on_loan(const View& view, loans::Owner owner, std::optional<cuda::Stream> stream,
               SharedFramework framework = nullptr);

/// What a framework's allocator gave for this result, or None.
nanobind::object block_of(const Tensor& result);

/// `cuda::hand_over`, from whichever stream has computed the tensor.
void hand_over(const Tensor& tensor, cuda::Stream consumer);

/// Remembers a CUDA tensor for this thread's next `LoansInUse`, and ignores any other.
void note_argument(const Tensor& tensor);

/// Has the next `LoansInUse` keep to our own stream and memory, for a result that stays ours.
void note_own_result();

/// A binding that gives up before its work must call this, since its loans' streams may be gone by
/// the next call.
void forget_arguments();

/// The loans among a binding's arguments. If its CUDA arrays are all of one framework and stream,
/// the work goes there. It is made and destroyed with the GIL held.
class LoansInUse {
 public:
  LoansInUse();

  /// It may wait for the device, so release the GIL first.
  void settle() noexcept;

 private:
  std::vector<loans::Owner> in_use_;
  std::vector<loans::Owner> repaid_;
  std::optional<cuda::Caller> caller_;
  std::optional<cuda::OnStream> on_stream_;
};

/// Has the interpreter let go of all kept owners before it ends.
void close_loans_at_exit();

}  // namespace samebits::python

/// Every Tensor that comes from Python passes here: alone, in a list, or as `out`.
template <>
struct nanobind::detail::type_caster<samebits::Tensor> : type_caster_base<samebits::Tensor> {
  template <class Flags>
  bool from_python(handle source, Flags flags, cleanup_list* cleanup) noexcept {
    if (!type_caster_base::from_python(source, flags, cleanup)) return false;
    if (const samebits::Tensor* tensor = operator samebits::Tensor*())
      samebits::python::note_argument(*tensor);
    return true;
  }
};
