// The integer and bit intrinsics that both vendors have.

HIPSCEN_BUILT_IN int __popc(unsigned bits) { return __builtin_popcount(bits); }
HIPSCEN_BUILT_IN int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
HIPSCEN_BUILT_IN int __clz(int bits) { return bits ? __builtin_clz(unsigned(bits)) : 32; }
HIPSCEN_BUILT_IN int __clzll(long long bits) {
  return bits ? __builtin_clzll((unsigned long long)bits) : 64;
}
HIPSCEN_BUILT_IN int __ffs(int bits) { return __builtin_ffs(bits); }
HIPSCEN_BUILT_IN int __ffsll(long long bits) { return __builtin_ffsll(bits); }

HIPSCEN_BUILT_IN unsigned __fns(unsigned bits, unsigned start, int nth) {
  return unsigned(hipscen::scalar::nth_set_bit(bits, start, nth));
}

HIPSCEN_BUILT_IN unsigned long long __brevll(unsigned long long bits) {
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  return __builtin_bswap64((bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f));
}
HIPSCEN_BUILT_IN unsigned __brev(unsigned bits) { return unsigned(__brevll(bits) >> 32); }

HIPSCEN_BUILT_IN unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned long long both = (unsigned long long)high << 32 | low;
  unsigned picked = 0;
  for (int place = 0; place < 4; ++place)
    picked |= unsigned(both >> 8 * (selectors >> 4 * place & 7) & 255) << 8 * place;
  return picked;
}

// The forms that end in `c` clamp the shift to 32, and the others wrap it.
HIPSCEN_BUILT_IN unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return unsigned(((unsigned long long)high << 32 | low) >> (shift < 32 ? shift : 32));
}
HIPSCEN_BUILT_IN unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift < 32 ? 32 - shift : 0);
}
HIPSCEN_BUILT_IN unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}
HIPSCEN_BUILT_IN unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}

HIPSCEN_BUILT_IN int __mul24(int x, int y) {
  return int((long long)(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8));
}
HIPSCEN_BUILT_IN unsigned __umul24(unsigned x, unsigned y) {
  return (x & 0xffffff) * (y & 0xffffff);
}
HIPSCEN_BUILT_IN int __mulhi(int x, int y) { return int((long long)x * y >> 32); }
HIPSCEN_BUILT_IN unsigned __umulhi(unsigned x, unsigned y) {
  return unsigned((unsigned long long)x * y >> 32);
}
HIPSCEN_BUILT_IN long long __mul64hi(long long x, long long y) {
  return (long long)(__int128_t(x) * y >> 64);
}
HIPSCEN_BUILT_IN unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned long long)(__uint128_t(x) * y >> 64);
}

HIPSCEN_BUILT_IN unsigned __sad(int x, int y, unsigned total) {
  return total + (x < y ? unsigned(y) - unsigned(x) : unsigned(x) - unsigned(y));
}
HIPSCEN_BUILT_IN unsigned __usad(unsigned x, unsigned y, unsigned total) {
  return total + (x < y ? y - x : x - y);
}

HIPSCEN_BUILT_IN int __hadd(int x, int y) { return int((0ll + x + y) >> 1); }
HIPSCEN_BUILT_IN int __rhadd(int x, int y) { return int((1ll + x + y) >> 1); }
HIPSCEN_BUILT_IN unsigned __uhadd(unsigned x, unsigned y) { return unsigned((0ll + x + y) >> 1); }
HIPSCEN_BUILT_IN unsigned __urhadd(unsigned x, unsigned y) { return unsigned((1ll + x + y) >> 1); }
