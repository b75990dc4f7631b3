// Part of float16/all.h: a 16-bit float type and its pair. Their conversions follow the vendors',
// so that what the vendors find ambiguous, such as `half * float`, is ambiguous here too.

struct HIPSCEN_RAW(HIPSCEN_ONE) {
  unsigned short x;
};

struct alignas(4) HIPSCEN_RAW(HIPSCEN_TWO) {
  unsigned short x, y;
};

#define HIPSCEN_FROM(Type, convert)                                                                \
  __host__ __device__ HIPSCEN_ONE(Type number) : HIPSCEN_ONE(HIPSCEN_FORMAT::convert(number)) {}
#define HIPSCEN_TO(Integer)                                                                        \
  __host__ __device__ operator Integer() const { return HIPSCEN_FORMAT::integer<Integer>(*this); }

struct HIPSCEN_ONE {
  using Raw = HIPSCEN_RAW(HIPSCEN_ONE);

  HIPSCEN_ONE() = default;
  __host__ __device__ constexpr HIPSCEN_ONE(const Raw &raw) : __x(raw.x) {}
  template <class Other, class = typename hipscen::IsFloat16<Other>::Yes>
  __host__ __device__ explicit HIPSCEN_ONE(Other other) : HIPSCEN_ONE(float(other)) {}
  HIPSCEN_FROM(float, nearest)
  HIPSCEN_FROM(double, rounded)
  HIPSCEN_FROM(int, of_integer)
  HIPSCEN_FROM(unsigned, of_integer)
  HIPSCEN_FROM(long, of_integer)
  HIPSCEN_FROM(unsigned long, of_integer)
  HIPSCEN_FROM(long long, of_integer)
  HIPSCEN_FROM(unsigned long long, of_integer)

  HIPSCEN_FUNCTION HIPSCEN_ONE &operator=(const Raw &raw) { return __x = raw.x, *this; }
  HIPSCEN_FUNCTION void operator=(const Raw &raw) volatile { __x = raw.x; }

  __host__ __device__ operator Raw() const { return {__x}; }
  __host__ __device__ operator Raw() const volatile { return {__x}; }
  __host__ __device__ operator float() const { return HIPSCEN_FORMAT::value(*this); }
  __host__ __device__ constexpr operator bool() const { return (__x & 0x7fff) != 0; }
  HIPSCEN_TO(char)
  HIPSCEN_TO(signed char)
  HIPSCEN_TO(unsigned char)
  HIPSCEN_TO(short)
  HIPSCEN_TO(unsigned short)
  HIPSCEN_TO(int)
  HIPSCEN_TO(unsigned)
  HIPSCEN_TO(long)
  HIPSCEN_TO(unsigned long)
  HIPSCEN_TO(long long)
  HIPSCEN_TO(unsigned long long)

protected:
  unsigned short __x;
};

#undef HIPSCEN_TO
#undef HIPSCEN_FROM

struct alignas(4) HIPSCEN_TWO {
  using Raw = HIPSCEN_RAW(HIPSCEN_TWO);

  HIPSCEN_ONE x, y;

  HIPSCEN_TWO() = default;
  __host__ __device__ constexpr HIPSCEN_TWO(const HIPSCEN_ONE &low, const HIPSCEN_ONE &high)
      : x(low), y(high) {}
  __host__ __device__ constexpr HIPSCEN_TWO(const Raw &raw)
      : x(HIPSCEN_ONE::Raw{raw.x}), y(HIPSCEN_ONE::Raw{raw.y}) {}

  __host__ __device__ operator Raw() const {
    return {HIPSCEN_FORMAT::bits(x), HIPSCEN_FORMAT::bits(y)};
  }
};
