// Prints the seconds that raw driver calls take for launches on a stream, the same launches as a
// graph, and pinned copies. Only submission and completion are timed, as in `steps_seconds`.
#include <cuda.h>

#include "../specs/tick.hip"
#include "check.h"
#include "stopwatch.h"

constexpr int launches = 10000, copies = 5;
constexpr size_t copy_bytes = size_t{1} << 30;

int main() {
  CUfunction function;
  CUstream stream;
  CUdeviceptr count;
  CHECK(cudaFree(nullptr));
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(tick)));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuMemAlloc(&count, sizeof(int)));
  CHECK(cuMemsetD32(count, 0, 1));
  CHECK(cuCtxSynchronize());
  void *arguments[] = {&count};
  const auto report = [&](int times, auto submit) {
    printf("%.9f\n", seconds([&] {
             for (int turn = 0; turn < times; ++turn)
               CHECK(submit());
             CHECK(cuStreamSynchronize(stream));
           }));
  };

  report(launches,
         [&] { return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr); });

  CUgraph graph;
  CUgraphNode last;
  CUgraphExec ready;
  const CUDA_KERNEL_NODE_PARAMS node{function, 1, 1, 1, 1, 1, 1, 0, arguments};
  CHECK(cuGraphCreate(&graph, 0));
  for (int k = 0; k < launches; ++k) {
    const CUgraphNode before = k > 0 ? last : nullptr;
    CHECK(cuGraphAddKernelNode(&last, graph, k > 0 ? &before : nullptr, k > 0, &node));
  }
  CHECK(cuGraphInstantiateWithFlags(&ready, graph, 0));
  CHECK(cuGraphUpload(ready, stream));
  CHECK(cuStreamSynchronize(stream));
  report(1, [&] { return cuGraphLaunch(ready, stream); });

  int counted;
  CHECK(cuMemcpyDtoH(&counted, count, sizeof counted));
  CHECK(counted != 2 * launches);

  void *source;
  CUdeviceptr target;
  CHECK(cuMemHostAlloc(&source, copy_bytes, 0));
  CHECK(cuMemAlloc(&target, copy_bytes));
  report(copies, [&] { return cuMemcpyHtoDAsync(target, source, copy_bytes, stream); });
}
