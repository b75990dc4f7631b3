#pragma once

using Lanes = unsigned long long;

__device__ inline int own_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// A table of one block's results, with a column for each thread.
template <class Type> struct Rows {
  Type *next;

  __device__ explicit Rows(Type *table) : next(table + own_rank()) {}

  __device__ void put(Type result) {
    *next = result;
    next += blockDim.x * blockDim.y * blockDim.z;
  }
};
