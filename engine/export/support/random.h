// Uniform random values that depend only on the seed and the index, and match hipscen's.
// Defines: random_integer random_float

inline uint64_t draw(uint64_t seed, uint64_t index) {
  return mix(seed + (index + 1) * 0x9e3779b97f4a7c15);
}

// An integer from low to high, both included.
inline uint64_t random_integer(uint64_t seed, __int128 low, __int128 high, int64_t index) {
  return low + (draw(seed, index) * (unsigned __int128)(high - low + 1) >> 64);
}

// A float from low to below high. A value that rounds to outside that range is drawn again, and
// after 64 draws the lower bound and the midpoint are tried.
inline Bits random_float(Type type, uint64_t seed, double low, double high, int64_t index) {
  const uint64_t first = draw(seed, index);
  for (int attempt = 0; attempt < 66; ++attempt) {
    const double unit = std::ldexp(double((attempt ? draw(first, attempt) : first) >> 11), -53);
    const double value = attempt < 64    ? low * (1 - unit) + high * unit
                         : attempt == 64 ? low
                                         : low / 2 + high / 2;
    const uint64_t word = cast(type, type == F64 ? value : float(value));
    if (low <= decode<double>(type, word) && decode<double>(type, word) < high)
      return {word};
  }
  throw Failure{"no value lies between the bounds"};
}
