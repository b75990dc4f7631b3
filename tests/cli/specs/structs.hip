// Kernels that take structs and tables of pointers, and module variables, for structs.rs.
struct Pair {
  int key;
  float value;
};

struct alignas(16) Wide {
  int only;
};

__device__ int counter = 7;
__device__ const int limit = 9;

__global__ void spread(Pair *pairs, Pair pair) { pairs[threadIdx.x] = pair; }

__global__ void keys_only(Pair *pairs) { pairs[threadIdx.x].key = 1; }

__global__ void unwrap(int *out, Wide wide, int2 both) { *out = wide.only + both.x * both.y; }

__global__ void bump(int **table) { ++*table[threadIdx.x]; }

__global__ void publish(int **table, int *target) { *table = target; }

__global__ void count() { ++counter; }
