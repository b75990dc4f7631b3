#include <hip/hip_runtime.h>

__constant__ int bonus[3] = {100, 200, 400};
__device__ int balance = 7;

__global__ void deposit(int amount, int day) { balance += amount + bonus[day]; }

__global__ void statement(int *out) { *out = balance; }
