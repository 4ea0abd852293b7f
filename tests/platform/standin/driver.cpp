// A stand-in for libcuda.so.1, for tests alone: two devices shaped like an H100. Misuse ends the
// process; only what a correct program can meet comes back as an error code. Signatures come from
// NVIDIA's header, whose macros also give the exported names their _v2.

#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <list>
#include <mutex>

#include "fault.hpp"
#include "launch.hpp"
#include "stream.hpp"

// The header leaves these handle types to the driver.
struct CUctx_st {
  int device;
  bool retained = false;
  standin::Stream legacy{device};
  standin::Stream per_thread{device};
  std::list<standin::Stream> created = {};

  std::vector<standin::Stream*> streams() {
    std::vector<standin::Stream*> all = {&legacy, &per_thread};
    for (standin::Stream& stream : created) all.push_back(&stream);
    return all;
  }

  void finish() {
    for (standin::Stream* stream : streams()) stream->finish();
  }
};

struct CUevent_st {
  int device;
  /// How far each stream that it was recorded on must have run.
  std::map<standin::Stream*, std::size_t> positions = {};

  void reach() const {
    for (const auto& [stream, position] : positions) stream->run_to(position);
  }
};

namespace {

using namespace standin;

struct State {
  std::mutex mutex;
  pid_t started_in = 0;
  std::array<CUctx_st, 2> contexts = {CUctx_st{0}, CUctx_st{1}};
  Memory memory;
  std::list<Module> modules;
  std::list<Graph> graphs;
  int live_events = 0;
};

// Never destroyed: tensors may be dropped after static destructors have run.
State& state = *new State;

struct ContextStack : std::vector<CUcontext> {
  ~ContextStack() { require(empty(), "a thread ended with a context still pushed"); }
};

thread_local ContextStack pushed;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

/// Every call after cuInit starts here.
std::unique_lock<std::mutex> enter() {
  require(state.started_in != 0, "a call before cuInit");
  require(state.started_in == getpid(), "a call after fork");
  return std::unique_lock(state.mutex);
}

CUctx_st& current() {
  require(!pushed.empty(), "no context is current");
  return *pushed.back();
}

CUctx_st& context_of(CUdevice device) {
  require(device >= 0 && device < std::ssize(state.contexts), "no such device");
  return state.contexts[device];
}

Stream& stream_of(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return current().legacy;
  if (handle == CU_STREAM_PER_THREAD) return current().per_thread;
  for (Stream& stream : current().created) {
    if (std::bit_cast<CUstream>(&stream) == handle) return stream;
  }
  fault("a stream that is not of the current context");
}

const CUevent_st& recorded(CUevent event) {
  require(!event->positions.empty(), "waiting for an event that was not recorded");
  return *event;
}

bool any_is_capturing() { return std::ranges::any_of(current().streams(), &Stream::is_capturing); }

void require_safe_beside_capture() {
  require(capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED || !any_is_capturing(),
          "a call that would spoil a capture");
}

Stream& uncaptured(CUstream handle) {
  require(!stream_of(handle).is_capturing(), "only kernels may go into a graph here");
  return stream_of(handle);
}

/// Work that nobody waited for would still have run on a GPU, so it is checked too.
void check_at_exit() {
  if (state.started_in != getpid()) return;
  const auto lock = enter();
  for (CUctx_st& context : state.contexts) context.finish();
  require(state.live_events == 0, "an event was never destroyed");
}

/// While STANDIN_PLAN names a file, costly calls are listed there and kernels are not run.
bool planned(const std::string& call) {
  const std::string file = setting("STANDIN_PLAN");
  if (!file.empty()) std::ofstream(file, std::ios::app) << call << '\n';
  return !file.empty();
}

std::span<const char> argument_block(void** extra) {
  require(extra != nullptr && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER &&
              extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == CU_LAUNCH_PARAM_END,
          "arguments without their size, which cannot be checked");
  return {static_cast<const char*>(extra[1]), *static_cast<const std::size_t*>(extra[3])};
}

}  // namespace

// Parameters are named in our style, not the header's.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned flags) {
  require(flags == 0, "cuInit takes no flags");
  if (!setting("STANDIN_NO_DEVICE").empty()) return CUDA_ERROR_NO_DEVICE;
  static std::once_flag started;
  std::call_once(started, [] {
    state.started_in = getpid();
    std::atexit(check_at_exit);
  });
  return state.started_in == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDriverGetVersion(int* version) {
  const std::string chosen = setting("STANDIN_DRIVER_VERSION");
  *version = chosen.empty() ? CUDA_VERSION : std::stoi(chosen);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  static const std::map<CUresult, const char*> names = {
      {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE"},
      {CUDA_ERROR_NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED"},
      {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
      {CUDA_ERROR_INVALID_IMAGE, "CUDA_ERROR_INVALID_IMAGE"},
      {CUDA_ERROR_NOT_FOUND, "CUDA_ERROR_NOT_FOUND"}};
  *name = names.contains(error) ? names.at(error) : nullptr;
  return *name == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

/// NVRTC asks for this to reach the driver's cache, and does without.
CUresult cuGetExportTable(const void** table, const CUuuid* /*name*/) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDeviceGetCount(int* count) {
  const auto lock = enter();
  *count = static_cast<int>(state.contexts.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  const auto lock = enter();
  *device = context_of(index).device;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  const auto lock = enter();
  std::snprintf(name, length, "stand-in %d, not a GPU", context_of(device).device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* answer, CUdevice_attribute question, CUdevice device) {
  static const std::map<CUdevice_attribute, int> answers = {
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, setting("STANDIN_NO_POOLS").empty() ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device_architecture() / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device_architecture() % 10}};
  const auto lock = enter();
  context_of(device);
  require(answers.contains(question), "a device attribute that the stand-in does not know");
  *answer = answers.at(question);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const auto lock = enter();
  *context = &context_of(device);
  (*context)->retained = true;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  const auto lock = enter();
  require((context == &context_of(0) || context == &context_of(1)) && context->retained,
          "pushing what is not a primary context");
  pushed.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  const auto lock = enter();
  *context = &current();
  pushed.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  if (pushed.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *device = current().device;
  return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  const auto lock = enter();
  require(context == &current() && !any_is_capturing(), "an event that would spoil a capture");
  for (Stream* stream : context->streams()) event->positions[stream] = stream->position();
  // The pool keeps such an event until it next needs memory, which may be never.
  --state.live_events;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  const auto lock = enter();
  planned("wait for the device");
  current().finish();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  const auto lock = enter();
  planned("allocate");
  require_safe_beside_capture();
  *address = state.memory.allocate(current().device, bytes);
  return *address == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  const auto lock = enter();
  planned("free");
  planned("wait for the device");
  state.memory.free(current().device, address);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  require(setting("STANDIN_NO_POOLS").empty(), "this device has no memory pools");
  require(stream == CU_STREAM_LEGACY, "the stand-in has one stream that allocates");
  return cuMemAlloc(address, bytes);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  const auto lock = enter();
  planned("free");
  require_safe_beside_capture();
  uncaptured(stream).enqueue(state.memory.free_later(current().device, address));
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void* first, std::size_t bytes, unsigned /*flags*/) {
  const auto lock = enter();
  state.memory.adopt(current().device, {static_cast<char*>(first), bytes});
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  const auto lock = enter();
  uncaptured(stream).enqueue([=, use = state.memory.use(current().device, to, bytes)] {
    std::memcpy(use->on_host(to), from, bytes);
  });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  const auto lock = enter();
  uncaptured(stream).enqueue([=, use = state.memory.use(current().device, from, bytes)] {
    std::memcpy(to, use->on_host(from), bytes);
  });
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* answer, CUpointer_attribute question, CUdeviceptr address) {
  const auto lock = enter();
  require(question == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
          "a pointer attribute that the stand-in does not know");
  const Use found = state.memory.find(address);
  if (found == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *static_cast<int*>(answer) = found->device;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const auto lock = enter();
  require(flags == CU_STREAM_NON_BLOCKING, "the stand-in has only non-blocking streams");
  *stream = std::bit_cast<CUstream>(&current().created.emplace_back(current().device));
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  const auto lock = enter();
  return stream_of(stream).idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  const auto lock = enter();
  planned("wait");
  require_safe_beside_capture();
  stream_of(stream).finish();
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const auto lock = enter();
  *status = stream_of(stream).is_capturing() ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                             : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  const auto lock = enter();
  require(mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "the stand-in captures in the strictest mode");
  require(&stream_of(stream) != &current().legacy, "capturing the legacy stream");
  stream_of(stream).begin_capture();
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const auto lock = enter();
  *graph = std::bit_cast<CUgraph>(&state.graphs.emplace_back(stream_of(stream).end_capture()));
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  *executable = std::bit_cast<CUgraphExec>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const auto lock = enter();
  for (const auto& work : *std::bit_cast<const Graph*>(executable)) stream_of(stream).enqueue(work);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  const auto lock = enter();
  require(flags == 0, "the stand-in knows no flags for a wait");
  uncaptured(stream).enqueue([awaited = recorded(event)] { awaited.reach(); });
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  const auto lock = enter();
  *event = new CUevent_st{current().device};
  ++state.live_events;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  const auto lock = enter();
  event->positions = {{&uncaptured(stream), stream_of(stream).position()}};
  require(event->device == stream_of(stream).device(), "an event of another context");
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  const auto lock = enter();
  // Any other thread may be capturing a graph.
  require(capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED, "a query that would spoil a capture");
  const auto has_run = [](const auto& mark) { return mark.first->has_run_to(mark.second); };
  return std::ranges::all_of(recorded(event).positions, has_run) ? CUDA_SUCCESS
                                                                 : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  const auto lock = enter();
  planned("wait");
  recorded(event).reach();
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  const auto lock = enter();
  if (event->positions.size() <= 1) --state.live_events;
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* bytes) {
  const auto lock = enter();
  const auto image = Image::parse(static_cast<const char*>(bytes));
  if (!image) return CUDA_ERROR_INVALID_IMAGE;
  *module = std::bit_cast<CUmodule>(&state.modules.emplace_back(*image, current().device));
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const auto lock = enter();
  *function = std::bit_cast<CUfunction>(module);
  return std::bit_cast<const Module*>(module)->name == name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned groups_y, unsigned groups_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream stream, void** pointers, void** extra) {
  const auto lock = enter();
  const Module& module = *std::bit_cast<const Module*>(function);
  require(module.device == current().device, "a kernel of another context");
  require(groups_y == 1 && groups_z == 1 && threads_y == 1 && threads_z == 1 && shared_bytes == 0,
          "the stand-in has one dimension and no dynamic shared memory");
  require(pointers == nullptr || extra == nullptr, "arguments given twice");
  const auto [work, bytes] =
      prepare_launch(module, state.memory, groups, threads, argument_block(extra));
  if (!planned(module.name + ' ' + std::to_string(groups) + ' ' + std::to_string(bytes)))
    stream_of(stream).enqueue(work);
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
