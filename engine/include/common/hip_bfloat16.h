// <hip/hip_bfloat16.h>: HIP's older bfloat16, which has operators and no functions.
#pragma once

#define HIPSCEN_BINARY(symbol, assign)                                                             \
  __host__ __device__ friend hip_bfloat16 operator symbol(hip_bfloat16 a, hip_bfloat16 b) {        \
    return hip_bfloat16(float(a) symbol float(b));                                                 \
  }                                                                                                \
  __host__ __device__ hip_bfloat16 &operator assign(hip_bfloat16 b) {                              \
    return *this = *this symbol b;                                                                 \
  }

#define HIPSCEN_STEP(symbol, step)                                                                 \
  __host__ __device__ hip_bfloat16 &operator symbol() { return *this = float(*this) + step; }      \
  __host__ __device__ hip_bfloat16 operator symbol(int) {                                          \
    const hip_bfloat16 old = *this;                                                                \
    symbol *this;                                                                                  \
    return old;                                                                                    \
  }

#define HIPSCEN_COMPARISON(symbol, holds)                                                          \
  __host__ __device__ friend bool operator symbol(hip_bfloat16 a, hip_bfloat16 b) {                \
    const float x = a, y = b;                                                                      \
    return holds;                                                                                  \
  }

struct hip_bfloat16 {
  enum truncate_t { truncate };

  unsigned short data;

  hip_bfloat16() = default;
  __host__ __device__ explicit hip_bfloat16(float real) : data(top_half(real, true)) {}
  __host__ __device__ explicit hip_bfloat16(float real, truncate_t) : data(top_half(real, false)) {}
  template <class... Truncate>
  __host__ __device__ static hip_bfloat16 round_to_bfloat16(float real, Truncate... truncates) {
    return hip_bfloat16(real, truncates...);
  }
  __host__ __device__ hip_bfloat16 &operator=(float real) { return *this = hip_bfloat16(real); }

  __host__ __device__ operator float() const {
    Float wide;
    wide.bits = unsigned(data) << 16;
    return wide.real;
  }

  __host__ __device__ hip_bfloat16 operator+() const { return *this; }
  __host__ __device__ hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
  HIPSCEN_BINARY(+, +=)
  HIPSCEN_BINARY(-, -=)
  HIPSCEN_BINARY(*, *=)
  HIPSCEN_BINARY(/, /=)
  HIPSCEN_STEP(++, 1)
  HIPSCEN_STEP(--, -1)
  HIPSCEN_COMPARISON(==, x == y)
  HIPSCEN_COMPARISON(!=, x != y)
  HIPSCEN_COMPARISON(<, x < y)
  HIPSCEN_COMPARISON(>, x > y)
  // As in HIP, these two hold for a NaN.
  HIPSCEN_COMPARISON(<=, !(x > y))
  HIPSCEN_COMPARISON(>=, !(x < y))

private:
  union Float {
    float real;
    unsigned bits;
  };

  __host__ __device__ static unsigned short top_half(float real, bool rounds) {
    const unsigned bits = Float{real}.bits, top = bits >> 16, rest = bits & 0xffff;
    // A NaN stays a NaN, even if its whole payload is in the 16 bits that are dropped.
    const bool is_nan = bits << 1 > 0xff000000u;
    return static_cast<unsigned short>(is_nan ? top | (rest != 0)
                                              : top + (rounds && rest + (top & 1) > 0x8000));
  }
};

#undef HIPSCEN_COMPARISON
#undef HIPSCEN_STEP
#undef HIPSCEN_BINARY
