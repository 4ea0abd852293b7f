#include <mutex>

#include "core/text.hpp"
#include "device/compile_options.hpp"
#include "device/driver.hpp"
#include "device/opencl_api.hpp"

namespace samebits {
namespace {

using namespace opencl_api;

const Functions& api() {
  static const auto* const functions = new Functions;
  return *functions;
}

void check(Status status, const char* step) {
  if (status == kAllocationFailure || status == kOutOfHostMemory || status == kInvalidBufferSize) {
    throw MemoryError(concat("the OpenCL device ran out of memory while ", step));
  }
  if (status != 0) throw DeviceError(concat("OpenCL error ", status, " while ", step));
}

/// Calls a function that returns a handle and reports through its last parameter.
template <class Function, class... Arguments>
Handle create(const char* step, Function function, Arguments... arguments) {
  Status status = 0;
  Handle handle = function(arguments..., &status);
  check(status, step);
  return handle;
}

template <class Function, class... Arguments>
std::string query_text(Function function, Arguments... arguments) {
  Size size = 0;
  if (function(arguments..., 0, nullptr, &size) != 0) return {};
  std::vector<char> text(size + 1);
  function(arguments..., size, text.data(), nullptr);
  return text.data();
}

/// Zero where the device does not know the question, as older ones do about float64.
template <class T>
T query(Handle device, Uint question) {
  T answer = {};
  api().clGetDeviceInfo(device, question, sizeof answer, &answer, nullptr);
  return answer;
}

std::string describe(Handle device) {
  return concat(
      query_text(api().clGetDeviceInfo, device, kDeviceName), " (",
      query_text(api().clGetPlatformInfo, query<Handle>(device, kDevicePlatform), kPlatformName),
      ' ', query_text(api().clGetDeviceInfo, device, kDriverVersion), ')');
}

template <class Function, class... Arguments>
std::vector<Handle> list_handles(Function function, Arguments... arguments) {
  Uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != 0 || count == 0) return {};
  std::vector<Handle> handles(count);
  check(function(arguments..., count, handles.data(), nullptr), "listing devices");
  return handles;
}

std::vector<Handle> fit_devices() {
  std::vector<Handle> devices;
  for (Handle platform : list_handles(api().clGetPlatformIDs)) {
    for (Handle device : list_handles(api().clGetDeviceIDs, platform, kAllDeviceTypes)) {
      if (query<Uint>(device, kCompilerAvailable) != 0 && query<Uint>(device, kLittleEndian) != 0 &&
          query<Size>(device, kMaxGroupSize) >= kGroupSize) {
        devices.push_back(device);
      }
    }
  }
  return devices;
}

/// OpenCL lets a device go without these in float32, though not in float64. A compiler that does
/// not promise them may drop them anywhere, so no probe could clear it. CL_FP_FMA is not among
/// them, since `fma` must round once with or without it.
std::vector<std::string> missing_promises(Bitfield single_config) {
  std::vector<std::string> faults;
  for (const auto& [bit, promise] :
       {std::pair(kSubnormals, "float32 subnormals (CL_FP_DENORM)"),
        std::pair(kInfinityAndNan, "float32 infinities and NaNs (CL_FP_INF_NAN)"),
        std::pair(kRoundToNearest, "to round float32 to nearest (CL_FP_ROUND_TO_NEAREST)")}) {
    if ((single_config & bit) == 0) faults.push_back(concat("does not promise ", promise));
  }
  return faults;
}

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(Handle device)
      : device_(device),
        context_(create("opening the device", api().clCreateContext, nullptr, 1, &device_, nullptr,
                        nullptr)),
        queue_(create("opening a queue", api().clCreateCommandQueue, context_, device_, 0)) {
    traits_.compute_units = static_cast<int>(query<Uint>(device, kComputeUnits));
    const auto single_config = query<Bitfield>(device, kSingleConfig);
    traits_.float64 = query<Bitfield>(device, kDoubleConfig) != 0;
    traits_.exact_division = (single_config & kExactDivision) != 0;
    traits_.declared_faults = missing_promises(single_config);
    traits_.has_own_cache =
        describe(device).find("Portable Computing Language") != std::string::npos;
    options_ = opencl_options(traits_.exact_division);
    traits_.identity = concat(describe(device),
                              query_text(api().clGetDeviceInfo, device, kDeviceVersion), options_);
  }

  [[nodiscard]] const DeviceTraits& traits() const override { return traits_; }

  void* allocate(std::int64_t bytes) override {
    return create("allocating", api().clCreateBuffer, context_, kReadWrite, bytes, nullptr);
  }

  void release(void* buffer) override { check(api().clReleaseMemObject(buffer), "freeing memory"); }

  void upload(void* buffer, const void* from, std::int64_t bytes) override {
    check(api().clEnqueueWriteBuffer(queue_, buffer, 1, 0, bytes, from, 0, nullptr, nullptr),
          "copying to the device");
  }

  void download(void* to, const void* buffer, std::int64_t offset, std::int64_t bytes) override {
    check(api().clEnqueueReadBuffer(queue_, const_cast<void*>(buffer), 1, offset, bytes, to, 0,
                                    nullptr, nullptr),
          "copying from the device");
  }

  void finish() override { check(api().clFinish(queue_), "waiting for the device"); }

  void* compile(const std::string& source, const std::string& name, std::string* binary) override {
    const char* text = source.c_str();
    const Program program(
        create("reading a kernel", api().clCreateProgramWithSource, context_, 1, &text, nullptr),
        api().clReleaseProgram);
    Handle kernel = build(program, name);
    if (binary != nullptr) *binary = binary_of(program);
    return kernel;
  }

  void* load(const std::string& binary, const std::string& name) override {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const Size size = binary.size();
    return build(Program(create("loading a kernel", api().clCreateProgramWithBinary, context_, 1,
                                &device_, &size, &bytes, nullptr),
                         api().clReleaseProgram),
                 name);
  }

  void launch(void* kernel, std::int64_t groups, std::span<const std::byte> params,
              std::span<const void* const> buffers) override {
    // Arguments are state of the kernel object, which threads share.
    const std::lock_guard lock(launching_);
    check(api().clSetKernelArg(kernel, 0, params.size(), params.data()), "passing parameters");
    for (Uint slot = 0; slot < buffers.size(); ++slot) {
      check(api().clSetKernelArg(kernel, slot + 1, sizeof(Handle), &buffers[slot]),
            "passing a buffer");
    }
    const Size local = kGroupSize;
    const Size global = local * groups;
    check(api().clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &global, &local, 0, nullptr,
                                       nullptr),
          "launching a kernel");
  }

 private:
  using Program = std::unique_ptr<void, Status (*)(Handle)>;

  Handle build(const Program& program, const std::string& name) {
    if (const Status status =
            api().clBuildProgram(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr)) {
      throw DeviceError(concat(
          "OpenCL could not compile kernel ", name, " (error ", status,
          "): ", query_text(api().clGetProgramBuildInfo, program.get(), device_, kBuildLog)));
    }
    return create("creating a kernel", api().clCreateKernel, program.get(), name.c_str());
  }

  /// Empty if the driver gives none.
  static std::string binary_of(const Program& program) {
    Size size = 0;
    api().clGetProgramInfo(program.get(), kBinarySizes, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* place = binary.data();
    if (api().clGetProgramInfo(program.get(), kBinaries, sizeof place, &place, nullptr) != 0)
      return {};
    return binary;
  }

  Handle device_;
  Handle context_;
  Handle queue_;
  DeviceTraits traits_;
  std::string options_;
  std::mutex launching_;
};

}  // namespace

Discovery discover_opencl() {
  Discovery found;
  for (Handle device : fit_devices()) found.descriptions.push_back(describe(device));
  found.obstacle =
      concat("no OpenCL driver offers a little-endian device with a compiler and work-groups of ",
             kGroupSize);
  return found;
}

std::unique_ptr<Driver> open_opencl(int index) {
  return std::make_unique<OpenClDriver>(fit_devices().at(index));
}

}  // namespace samebits
