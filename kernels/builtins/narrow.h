// Lets one source serve for `half` and, if IS_BFLOAT16, for `bfloat16`.
#pragma once

// g++ would take seconds to optimise some hundreds of inlined operations.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC optimize("O0")
#endif

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#if IS_BFLOAT16
#define NAMED(before, after) before##bfloat16##after
#define BOTH_HALVES __bfloat162bfloat162
using One = __hip_bfloat16;
using Two = __nv_bfloat162;
using RawOne = __nv_bfloat16_raw;
using RawTwo = __hip_bfloat162_raw;
using Other = half;
#else
#define NAMED(before, after) before##half##after
#define BOTH_HALVES __half2half2
using One = half;
using Two = half2;
using RawOne = __half_raw;
using RawTwo = __half2_raw;
using Other = nv_bfloat16;
#endif

__device__ inline unsigned columns() { return gridDim.x * blockDim.x; }
__device__ inline unsigned column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned mirror() { return columns() - 1 - column(); }

// A pair's high half comes from the mirrored column and goes back to it, in a row of its own. So
// all rows of one operation are alike, unless the halves are mixed up.
__device__ inline Two pair_from(const One *row) { return Two(row[column()], row[mirror()]); }

template <class Cell, class Value> __device__ void put_one(Cell *&row, Value value) {
  row[column()] = value;
  row += columns();
}

template <class Cell> __device__ void put_one(Cell *&row, Two pair) {
  row[column()] = pair.x;
  row[columns() + mirror()] = pair.y;
  row += 2 * columns();
}

template <class Cell, class... Value> __device__ void put(Cell *&row, Value... values) {
  (put_one(row, values), ...);
}
