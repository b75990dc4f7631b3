#include <cstdio>

__global__ void tick(int *count) { ++*count; }

__global__ void say() { printf("one of many lines\n"); }
