// A table of results, with a column for each thread and a row for each call of `put`.
#pragma once

#include <hip/hip_runtime.h>

__device__ inline unsigned column() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class Cell> class Rows {
public:
  __device__ explicit Rows(void *table) : cell(static_cast<Cell *>(table) + column()) {}

  __device__ Cell *next() {
    Cell *const taken = cell;
    cell += gridDim.x * blockDim.x;
    return taken;
  }

  template <class Result> __device__ void operator()(Result result) {
    *next() = static_cast<Cell>(result);
  }

private:
  Cell *cell;
};

template <class Cell> __device__ Cell mine(const void *row) {
  return static_cast<const Cell *>(row)[column()];
}
