// The last thread reads past the end, and throws away what it finds.
__global__ void rise_to_next(int *rises, const int *values, int n) {
  int i = threadIdx.x;
  volatile int next = static_cast<const volatile int *>(values)[i + 1];
  rises[i] = i + 1 < n ? next - values[i] : 0;
}
