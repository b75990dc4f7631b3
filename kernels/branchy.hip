// The specs in specs/profile name this file's lines by number.

template <int factor> __device__ int scaled(int value) { return factor * value; }

__device__ int never_called(int value) { return -value; }

__global__ void branchy(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  int total = 0;
  for (int k = 0; k < i % 8; ++k)
    total += k;
  if (i % 3 == 0 && i % 5 == 0)
    total += scaled<100>(1);
  else if (i % 2 == 0)
    total += scaled<1000>(1);
  switch (i % 4) {
  case 0:
    total += 10000;
    break;
  case 1:
    total += 20000;
    [[fallthrough]];
  default:
    total += 40000;
  }
  if (total < 0)
    total = never_called(total);
  out[i] = total;
}
