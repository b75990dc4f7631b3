#include "rows.h"

template <class Vector> __device__ Vector as(unsigned word) {
  Vector vector;
  memcpy(&vector, &word, sizeof word);
  return vector;
}

__global__ void compute(unsigned long long *results, const unsigned long long *xs,
                        const unsigned long long *ys, const unsigned *zs, const unsigned *shifts) {
  const unsigned long long wide_x = xs[column()], wide_y = ys[column()];
  const unsigned x = unsigned(wide_x), y = unsigned(wide_y), z = zs[column()], s = shifts[column()];
  Rows<unsigned long long> put(results);
  put(__popc(x));
  put(__popcll(wide_x));
  put(__clz(x));
  put(__clzll(wide_x));
  put(__ffs(int(x)));
  put(__ffsll((long long)wide_x));
  put(__lastbit_u32_u64(wide_x));
  put(__brev(x));
  put(__brevll(wide_x));
  put(__byte_perm(x, y, z));
  put(__funnelshift_l(x, y, s));
  put(__funnelshift_lc(x, y, s));
  put(__funnelshift_r(x, y, s));
  put(__funnelshift_rc(x, y, s));
  put(__mul24(x, y));
  put(unsigned(__umul24(x, y)));
  put(__mulhi(x, y));
  put(__umulhi(x, y));
  put(__mul64hi(wide_x, wide_y));
  put(__umul64hi(wide_x, wide_y));
  put(__sad(x, y, z));
  put(__usad(x, y, z));
  put(__hadd(int(x), int(y)));
  put(__rhadd(x, y));
  put(__uhadd(x, y));
  put(__urhadd(x, y));
  put(__bitextract_u32(x, s, z));
  put(__bitextract_u64(wide_x, s, z));
  put(__bitinsert_u32(x, y, s, z));
  put(__bitinsert_u64(wide_x, wide_y, s, z));
  put(min(int(x), int(y)));
  put(max(x, y));
  put(min(int(x), y));
  put(max(short(x), int(y)));
  put(umin(x, y));
  put(umax(x, y));
  put(llmin(wide_x, wide_y));
  put(llmax(wide_x, wide_y));
  put(ullmin(wide_x, wide_y));
  put(ullmax(wide_x, wide_y));
  put(abs(int(x) | 1));
  put(abs((long long)wide_x | 1));
  put(labs(long(wide_x) | 1));
  put(llabs((long long)wide_x | 1));
  put(__dp4a(int(x), int(y), int(z)));
  put(__dp4a(x, y, z));
  put(__dp2a_lo(int(x), int(y), int(z)));
  put(__dp2a_lo(x, y, z));
  put(__dp2a_hi(int(x), int(y), int(z)));
  put(__dp2a_hi(x, y, z));
  put(__dp4a(as<char4>(x), as<char4>(y), int(z)));
  put(__dp2a_lo(as<ushort2>(x), as<uchar4>(y), z));
  put(__dp2a_hi(as<short2>(x), as<char4>(y), int(z)));
}

__global__ void find_bits(int *results, const unsigned long long *xs, const unsigned *starts,
                          const int *nths) {
  const unsigned long long x = xs[column()];
  const unsigned start = starts[column()];
  const int nth = nths[column()];
  Rows<int> put(results);
  put(__fns(unsigned(x), start % 32, nth));
  put(__fns32(unsigned(x), start % 32, nth));
  put(__fns64(x, start % 64, nth));
}
