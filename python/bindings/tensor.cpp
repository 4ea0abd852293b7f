// Tensors, and their exchange with other frameworks without a copy.

#include <array>
#include <bit>
#include <memory>

#include "bindings.hpp"
#include "core/text.hpp"
#include "core/visit.hpp"

namespace samebits::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// DLPack packs two float4 elements into a byte, and a tensor has a byte for each.
constexpr const char* kPackedFloat4 =
    "DLPack packs float4_e2m1fn two to a byte; exchange it as a NumPy, PyTorch or JAX array";

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  if (is_storage(dtype)) {
    // DLPack's codes, in the order of DType. Older releases of nanobind have no names for them.
    constexpr std::array<std::uint8_t, 6> kCodes = {10, 12, 11, 13, 14, 17};
    return {kCodes.at(static_cast<int>(dtype) - kArithmeticTypeCount),
            static_cast<std::uint8_t>(dtype == DType::float4_e2m1fn ? 4 : 8), 1};
  }
  Code code = is_signed_integer(dtype) ? Code::Int : Code::UInt;
  if (is_real_floating(dtype)) code = dtype == DType::bfloat16 ? Code::Bfloat : Code::Float;
  if (is_complex(dtype)) code = Code::Complex;
  if (dtype == DType::boolean) code = Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

/// NumPy's own types, which the buffer protocol and `__cuda_array_interface__` can name.
bool is_numpy_type(DType dtype) { return dtype != DType::bfloat16 && !is_storage(dtype); }

DType unsigned_like(DType dtype) { return size_of(dtype) == 1 ? DType::uint8 : DType::uint16; }

Device device_from(int type, int index) {
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return {};
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value)
    return Device(Device::Kind::cuda, index);
  throw DeviceError(
      concat("cannot compute on DLPack device type ", type, "; move the array to the CPU or CUDA"));
}

std::pair<int, int> dlpack_device(const Tensor& tensor) {
  const Device device = tensor.device();
  if (device.is_host()) return {nb::device::cpu::value, 0};
  return {device.kind() == Device::Kind::cuda ? nb::device::cuda::value : nb::device::opencl::value,
          device.index()};
}

struct FrameworkHandle {
  SharedFramework shared;
};

/// `source` is a NumPy array or a DLPack capsule. If its elements are the bits of a type that it
/// cannot name, `bits_of` names that type.
Tensor borrow(std::string_view operation, nb::handle source,
              std::optional<std::string_view> bits_of, std::optional<cuda::Stream> stream,
              const std::optional<FrameworkHandle>& framework) {
  return naming_errors(operation, [&]() -> Tensor {
    const auto array = std::make_shared<nb::ndarray<nb::ro>>();
    if (!nb::try_cast(source, *array, false))
      throw TypeError(concat("cannot read the memory of ", nb::inst_name(source).c_str()));
    const DType stored = dtype_from(array->dtype());
    const DType dtype = bits_of ? parse_dtype(*bits_of) : stored;
    if (size_of(dtype) != size_of(stored))
      throw TypeError(concat(stored, " elements cannot be the bits of ", dtype));
    const Shape shape(array->shape_ptr(), array->shape_ptr() + array->ndim());
    const Strides strides(array->stride_ptr(), array->stride_ptr() + array->ndim());
    const Location location{array->data(), 0,
                            device_from(array->device_type(), array->device_id())};
    const View view(location, dtype, shape, strides);
    return view.device().is_host()
               ? Tensor(view, array)
               : on_loan(view, array, stream, framework ? framework->shared : nullptr);
  });
}

Tensor borrow_cuda(std::uintptr_t address, std::string_view dtype,
                   const std::vector<std::int64_t>& sizes,
                   const std::optional<std::vector<std::int64_t>>& strides,
                   std::optional<cuda::Stream> stream, const nb::object& owner) {
  const auto* base = std::bit_cast<const void*>(address);
  const Shape shape(sizes.begin(), sizes.end());
  const Device device = cuda::device_of(base);
  const View view({base, 0, device}, parse_dtype(dtype), shape,
                  strides ? Strides(strides->begin(), strides->end()) : contiguous_strides(shape));
  return on_loan(view, shared_with_gil(owner), stream);
}

const std::byte* address_of(const Tensor& tensor) {
  return static_cast<const std::byte*>(tensor.location().base) +
         tensor.location().offset * size_of(tensor.dtype());
}

template <class Framework>
nb::object lend(const Tensor& tensor, DType shown_as) {
  const PerAxis<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  const auto [type, index] = dlpack_device(tensor);
  return nb::cast(nb::ndarray<Framework>(const_cast<std::byte*>(address_of(tensor)), shape.size(),
                                         shape.begin(), nb::cast(tensor), tensor.strides().begin(),
                                         dlpack_dtype(shown_as), type, index),
                  nb::rv_policy::reference);
}

Tensor copy_on(Device device, const Tensor& tensor) {
  note_argument(tensor);
  const WithoutGil released;
  return to_device(tensor, device);
}

Tensor on_host(const Tensor& tensor) {
  return tensor.device().is_host() ? tensor : copy_on(Device(), tensor);
}

nb::object to_dlpack(const Tensor& tensor, std::optional<std::int64_t> stream,
                     nb::handle max_version, std::optional<std::pair<int, int>> wanted_device,
                     std::optional<bool> copy) {
  if (tensor.dtype() == DType::float4_e2m1fn)
    throw nb::buffer_error(concat("__dlpack__: ", kPackedFloat4).c_str());
  const bool to_host =
      wanted_device == std::pair<int, int>(nb::device::cpu::value, 0) && !tensor.device().is_host();
  if (to_host ? copy == false
              : wanted_device.value_or(dlpack_device(tensor)) != dlpack_device(tensor)) {
    throw nb::buffer_error("__dlpack__: the tensor is on another device than the one asked for");
  }
  const Tensor exported =
      to_host || copy == true ? copy_on(to_host ? Device() : tensor.device(), tensor) : tensor;
  if (exported.device().kind() == Device::Kind::opencl) {
    throw nb::buffer_error("__dlpack__: an OpenCL buffer cannot be shared; use .numpy()");
  }
  if (exported.device().kind() == Device::Kind::cuda) {
    // None is the legacy default stream, which is ours, and -1 asks for no ordering.
    python::hand_over(exported, stream > 0 ? *stream : cuda::kOurStream);
  }
  return lend<nb::array_api>(exported, exported.dtype())
      .attr("__dlpack__")("max_version"_a = max_version);
}

nb::dict cuda_array_interface(const Tensor& tensor) {
  if (tensor.device().kind() != Device::Kind::cuda || !is_numpy_type(tensor.dtype())) {
    throw nb::attribute_error("only a CUDA tensor of a NumPy type has __cuda_array_interface__");
  }
  python::hand_over(tensor, cuda::kOurStream);
  Strides bytes = tensor.strides();
  for (std::int64_t& stride : bytes) stride *= size_of(tensor.dtype());
  nb::dict interface;
  interface["version"] = 3;
  interface["shape"] = to_tuple(tensor.shape());
  interface["strides"] = to_tuple(bytes);
  interface["typestr"] =
      nb::module_::import_("numpy").attr("dtype")(name_of(tensor.dtype())).attr("str");
  interface["data"] = nb::make_tuple(
      tensor.size() == 0 ? 0 : std::bit_cast<std::uintptr_t>(address_of(tensor)), false);
  interface["stream"] = cuda::kOurStream;
  return interface;
}

}  // namespace

DType dtype_from(nb::dlpack::dtype given) {
  if (given.code == dlpack_dtype(DType::float4_e2m1fn).code) throw TypeError(kPackedFloat4);
  for (int type = 0; type < kDTypeCount; ++type) {
    if (dlpack_dtype(static_cast<DType>(type)) == given) return static_cast<DType>(type);
  }
  throw TypeError(concat(
      "expected bool, integer, floating or complex elements of a standard width, got DLPack type ",
      int{given.code}, " of ", int{given.bits}, " bits"));
}

nb::object to_numpy(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  nb::object array =
      lend<nb::numpy>(on_host(tensor), is_numpy_type(dtype) ? dtype : unsigned_like(dtype));
  // The buffer protocol turns 64-bit integers into NumPy's rare longlong.
  if (is_numpy_type(dtype) && dtype != DType::int64 && dtype != DType::uint64) return array;
  static std::array<nb::handle, kDTypeCount> numpy_dtypes;
  nb::handle& numpy_dtype = numpy_dtypes[static_cast<int>(dtype)];
  if (!numpy_dtype.is_valid()) {
    numpy_dtype =
        nb::module_::import_("samebits._dtypes").attr("numpy_dtype")(name_of(dtype)).release();
  }
  return array.attr("view")(numpy_dtype);
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor",
                     "An array that stays on its device between operations. `to_device` makes one.")
      .def_prop_ro(
          "shape", [](const Tensor& tensor) { return to_tuple(tensor.shape()); },
          nb::sig("def shape(self) -> tuple[int, ...]"))
      .def_prop_ro(
          "dtype", [](const Tensor& tensor) { return name_of(tensor.dtype()); },
          "The element type's name, such as \"float32\".")
      .def_prop_ro("device", [](const Tensor& tensor) { return tensor.device().name(); })
      .def("numpy", to_numpy, nb::sig("def numpy(self) -> typing.Any"),
           "The elements as a NumPy array: shared if they are on the host, else copied.")
      .def(
          "__array__",
          [](const Tensor& tensor, nb::handle dtype, std::optional<bool> copy) {
            if (copy == false && !tensor.device().is_host())
              throw ValueError(concat("a tensor on ", tensor.device(), " must be copied"));
            const nb::object numpy = nb::module_::import_("numpy");
            return numpy.attr(copy == true ? "array" : "asarray")(to_numpy(tensor), dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", dlpack_device)
      .def_prop_ro("__cuda_array_interface__", cuda_array_interface,
                   nb::sig("def __cuda_array_interface__(self) -> dict[str, typing.Any]"))
      .def("__repr__", [](const Tensor& tensor) {
        return concat("<Tensor ", tensor.dtype(), tensor.shape(), " on ", tensor.device(), '>');
      });

  nb::class_<FrameworkHandle>(module, "Framework",
                              "A library that lets us work on its stream and in its memory.")
      .def(
          "__init__",
          [](FrameworkHandle* self, const nb::object& allocate, bool guards, bool asserts) {
            new (self) FrameworkHandle{shared_with_gil(Framework{allocate, guards, asserts})};
          },
          "allocate"_a, nb::kw_only(), "guards_memory"_a = false, "asserts_on_device"_a = false);
  module.def("borrow", borrow, "operation"_a, "source"_a, "bits_of"_a = nb::none(),
             "stream"_a = nb::none(), "framework"_a = nb::none());
  module.def(
      "place_in_block",
      [](const Tensor& result) {
        return std::tuple(block_of(result), result.location().offset, to_tuple(result.strides()));
      },
      "result"_a,
      nb::sig("def place_in_block(result: Tensor) -> tuple[typing.Any, int, tuple[int, ...]]"));
  module.def("borrow_cuda", borrow_cuda, "address"_a, "dtype"_a, "shape"_a, "strides"_a.none(),
             "stream"_a.none(), "owner"_a);
  module.def(
      "host_capsule",
      [](const Tensor& tensor) { return lend<nb::no_framework>(on_host(tensor), tensor.dtype()); },
      "tensor"_a);
  module.def(
      "as_bytes",
      [](const Tensor& tensor) {
        if (!is_storage(tensor.dtype()))
          throw TypeError(concat("expected a storage type, got ", tensor.dtype()));
        return Tensor(View(tensor.location(), DType::uint8, tensor.shape(), tensor.strides()),
                      tensor.owner());
      },
      "tensor"_a);
  module.def(
      "digest", [](const Tensor& x) { return digest(x); }, "x"_a, nb::call_guard<WithoutGil>());
  module.def(
      "to_device",
      [](const Tensor& x, nb::handle device) {
        note_own_result();
        return call(
            "to_device", [&] { return read_device(device).value_or(x.device()); },
            [&](Device target) { return to_device(x, target); });
      },
      "x"_a, "device"_a.none());
}

}  // namespace samebits::python
