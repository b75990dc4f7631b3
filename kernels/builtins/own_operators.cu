// A CUDA file with operators of its own. None does what HIP's does, so it shows which was called.

inline __host__ __device__ float2 operator*(float2 a, float2 b) {
  return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
inline __host__ __device__ float2 operator+(float2 a, float b) { return make_float2(a.x + b, a.y); }
inline __host__ __device__ float2 operator-(float2 &a) { return make_float2(a.x, -a.y); }
inline __host__ __device__ void operator*=(float2 &a, float2 b) { a = a * b; }
__device__ void operator+=(float2 &a, const float2 &b) { a.x += b.y; }
__device__ float2 operator/(const float2 &a, const float2 &) { return make_float2(a.y, a.x); }
__device__ bool operator==(const float2 &a, const float2 &b) { return a.x == b.x; }

namespace geometry {
__device__ float2 operator-(float a, float2 b) { return make_float2(a - b.x, -b.y); }
} // namespace geometry
using namespace geometry;

__global__ void use_them(float2 *out) {
  float2 a = {1, 2}, b = {3, 4};
  *out++ = a * b;
  *out++ = a + 10.0f;
  *out++ = -a;
  *out = a, *out++ *= b;
  *out = a, *out++ += b;
  *out++ = a / b;
  *out++ = make_float2(a == make_float2(1, 9), a == b);
  *out++ = 10.0f - a;
}
