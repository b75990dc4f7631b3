// Just enough of HIP to run exported programs with a C++ compiler alone. A kernel's threads run one
// after another. Work is held back until the host waits, and then the stream that was made last
// goes first, so a step that lacks a wait overtakes the one it needs.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#define FAKE_HIP
#define __global__
#define __device__
#define __host__
#define __constant__

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
inline dim3 threadIdx, blockIdx, blockDim, gridDim;

enum hipError_t {
  hipSuccess,
  hipErrorOutOfMemory,
  hipErrorInvalidConfiguration,
  hipErrorLaunchOutOfResources,
  hipErrorCooperativeLaunchTooLarge,
  hipErrorInvalidValue,
  hipErrorInvalidDevicePointer,
  hipErrorInvalidPitchValue,
  hipErrorInvalidImage,
  hipErrorInvalidKernelFile,
  hipErrorInvalidSource,
  hipErrorNoBinaryForGpu,
  hipErrorNotSupported,
  hipErrorUnsupportedLimit,
  hipErrorPeerAccessUnsupported,
  hipErrorPeerAccessAlreadyEnabled,
  hipErrorIllegalAddress,
  hipErrorAssert,
  hipErrorLaunchFailure,
  hipErrorLaunchTimeOut,
};
enum {
  hipMemcpyDefault,
  hipStreamNonBlocking,
  hipEventDisableTiming,
  hipHostMallocDefault,
  hipHostMallocPortable,
  hipHostMallocCoherent,
  hipHostMallocNonCoherent,
  hipCpuDeviceId,
  hipLimitStackSize,
  hipLimitMallocHeapSize,
};

namespace fake {

// Each piece of work returns false if it has to wait, and is then tried again.
using Stream = std::deque<std::function<bool()>>;
inline std::deque<Stream> streams(2);

// The clock of events, which advances by one for each piece of work.
inline float milliseconds = 0;

struct Event {
  std::shared_ptr<float> reached;
};

inline hipError_t drain() {
  for (auto stream = streams.rbegin(); stream != streams.rend();) {
    if (stream->empty() || !stream->front()()) {
      ++stream;
      continue;
    }
    stream->pop_front();
    stream = streams.rbegin();
    ++milliseconds;
  }
  return hipSuccess;
}

// Ends the process as ROCm does when a kernel faults.
inline void fault() {
  std::fputs("Memory access fault by GPU node-1\n", stderr);
  std::abort();
}

inline hipError_t queue(Stream *stream, std::function<void()> work) {
  (stream ? *stream : streams[0]).push_back([work] { return work(), true; });
  return hipSuccess;
}

template <class Word> hipError_t set(void *to, Word word, size_t count, Stream *stream = nullptr) {
  return queue(stream, [=] { std::fill_n(static_cast<Word *>(to), count, word); });
}

template <class... Parameters, size_t... index>
auto with_values(void (*kernel)(Parameters...), void **values, std::index_sequence<index...>) {
  return std::bind(kernel, *static_cast<Parameters *>(values[index])...);
}

template <class... Parameters>
hipError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **values, unsigned,
                  Stream *stream) {
  const size_t threads = block.x * block.y * block.z, blocks = grid.x * grid.y * grid.z;
  if (threads == 0 || threads > 1024 || blocks == 0)
    return hipErrorInvalidConfiguration;
  const auto bound = with_values(kernel, values, std::index_sequence_for<Parameters...>());
  const auto place = [](size_t at, dim3 in) {
    return dim3(at % in.x, at / in.x % in.y, at / in.x / in.y);
  };
  return queue(stream, [=] {
    gridDim = grid, blockDim = block;
    for (size_t at = 0; at < blocks * threads; ++at) {
      blockIdx = place(at / threads, grid), threadIdx = place(at % threads, block);
      bound();
    }
  });
}

} // namespace fake

using hipStream_t = fake::Stream *;
using hipEvent_t = fake::Event *;
struct hipFuncAttributes {};
struct hipDeviceProp_t {
  int warpSize = 64;
};

#define hipStreamPerThread (&fake::streams[1])
// A kernel cannot be called through an untyped address, so these use the typed pointer `kernel`
// that the exported program has in scope.
#define hipLaunchKernel(address, ...) fake::launch(kernel, __VA_ARGS__)
#define hipLaunchCooperativeKernel hipLaunchKernel

inline const char *hipGetErrorName(hipError_t status) {
  return status == hipErrorInvalidConfiguration ? "hipErrorInvalidConfiguration" : "hipErrorOther";
}
inline hipError_t hipGetLastError() { return hipSuccess; }
inline hipError_t hipGetDeviceCount(int *count) { return *count = 1, hipSuccess; }
inline hipError_t hipGetDevice(int *device) { return *device = 0, hipSuccess; }
inline hipError_t hipSetDevice(int device) { return device ? hipErrorInvalidValue : hipSuccess; }
inline hipError_t hipGetDeviceProperties(hipDeviceProp_t *, int) { return hipSuccess; }
inline hipError_t hipDeviceSetLimit(int, size_t) { return hipSuccess; }
inline hipError_t hipDeviceCanAccessPeer(int *, int, int) { return hipErrorInvalidValue; }
inline hipError_t hipDeviceEnablePeerAccess(int, int) { return hipErrorInvalidValue; }
inline hipError_t hipFuncGetAttributes(hipFuncAttributes *, const void *) { return hipSuccess; }
inline hipError_t hipGetSymbolAddress(void **address, const void *symbol) {
  return *address = const_cast<void *>(symbol), hipSuccess;
}

inline hipError_t hipDeviceSynchronize() { return fake::drain(); }
inline hipError_t hipStreamSynchronize(hipStream_t) { return fake::drain(); }
inline hipError_t hipEventSynchronize(hipEvent_t) { return fake::drain(); }
inline hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned) {
  return *stream = &fake::streams.emplace_back(), hipSuccess;
}
inline hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned) {
  return *event = new fake::Event, hipSuccess;
}
inline hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  event->reached = std::make_shared<float>(-1);
  return fake::queue(stream, [reached = event->reached] { *reached = fake::milliseconds; });
}
inline hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) {
  (stream ? *stream : fake::streams[0]).push_back([at = event->reached] { return *at >= 0; });
  return hipSuccess;
}
inline hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t from, hipEvent_t to) {
  return *milliseconds = *to->reached - *from->reached, hipSuccess;
}

inline hipError_t hipMalloc(void **address, size_t bytes, unsigned = 0) {
  *address = bytes < size_t(1) << 32 ? std::calloc(bytes, 1) : nullptr;
  return *address ? hipSuccess : hipErrorOutOfMemory;
}
inline hipError_t hipFree(void *address) { return fake::drain(), std::free(address), hipSuccess; }
#define hipMallocManaged hipMalloc
#define hipHostMalloc hipMalloc
#define hipHostFree hipFree
inline hipError_t hipMemPrefetchAsync(void *, size_t, int, hipStream_t) { return hipSuccess; }

inline hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                   size_t width, size_t rows, int, hipStream_t stream) {
  return fake::queue(stream, [=] {
    for (size_t row = 0; row < rows; ++row)
      std::memmove((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
  });
}
#define hipMemcpy2D(...) (hipMemcpy2DAsync(__VA_ARGS__, nullptr), fake::drain())
#define hipMemcpyAsync(to, from, bytes, ...) hipMemcpy2DAsync(to, 0, from, 0, bytes, 1, __VA_ARGS__)
#define hipMemcpy(to, from, bytes, kind) hipMemcpy2D(to, 0, from, 0, bytes, 1, kind)
#define hipMemcpyPeerAsync(to, _, from, __, bytes, stream)                                         \
  hipMemcpyAsync(to, from, bytes, 0, stream)
#define hipMemcpyPeer(to, _, from, __, bytes) hipMemcpy(to, from, bytes, 0)
#define hipMemsetD8Async fake::set<unsigned char>
#define hipMemsetD16Async fake::set<unsigned short>
#define hipMemsetD32Async fake::set<unsigned>
#define hipMemsetD8 hipMemsetD8Async
#define hipMemsetD16 hipMemsetD16Async
#define hipMemsetD32 hipMemsetD32Async
