// Each kernel writes a row of results for every way to spell an operation.
#include "narrow.h"

// Applies an assigning operator to a copy.
#define ON_COPY(original, expression) [&](auto it) { return expression; }(original)

#define OPERATORS(symbol, assign)                                                                  \
  a symbol b, p symbol q, ON_COPY(a, it assign b), ON_COPY(p, it assign q)
#define ARITHMETIC(name, symbol, assign)                                                           \
  OPERATORS(symbol, assign), name(a, b), name##2(p, q), name##_rn(a, b), name##2_rn(p, q)
#define STEP(symbol)                                                                               \
  ON_COPY(a, symbol it), ON_COPY(p, symbol it), ON_COPY(a, (it symbol, it)),                       \
      ON_COPY(p, (it symbol, it))

__global__ void arithmetic(const One *as, const One *bs, One *sums, One *differences, One *products,
                           One *quotients, One *saturated, One *extremes, One *unary) {
  const One a = as[column()], b = bs[column()];
  const Two p = pair_from(as), q = pair_from(bs);
  put(sums, ARITHMETIC(__hadd, +, +=));
  put(differences, ARITHMETIC(__hsub, -, -=));
  put(products, ARITHMETIC(__hmul, *, *=));
  put(quotients, OPERATORS(/, /=), __hdiv(a, b), __h2div(p, q));
  put(saturated, __hadd_sat(a, b), __hadd2_sat(p, q), __hsub_sat(a, b), __hsub2_sat(p, q),
      __hmul_sat(a, b), __hmul2_sat(p, q));
  put(extremes, __hmin(a, b), __hmin2(p, q), __hmax(a, b), __hmax2(p, q), __hmin_nan(a, b),
      __hmin2_nan(p, q), __hmax_nan(a, b), __hmax2_nan(p, q));
  put(unary, STEP(++), STEP(--));
  put(unary, +a, +p, ON_COPY(a, it++), ON_COPY(p, it--));
  put(unary, -a, -p, __hneg(a), __hneg2(p), __habs(a), __habs2(p));
}

__global__ void fused(const One *as, const One *bs, const One *cs, One *results) {
  const One a = as[column()], b = bs[column()], c = cs[column()];
  const Two p = pair_from(as), q = pair_from(bs), r = pair_from(cs);
  put(results, __hfma(a, b, c), __hfma2(p, q, r), __hfma_sat(a, b, c), __hfma2_sat(p, q, r),
      __hfma_relu(a, b, c), __hfma2_relu(p, q, r));
  const Two complex = __hcmadd(Two(a, b), Two(c, a), Two(b, c));
  put(results, complex.x, complex.y);
}

__device__ Two from_mask(unsigned mask) {
  const auto truth = [](unsigned half_mask) { return One(float(half_mask) / 0xffff); };
  return Two(truth(mask & 0xffff), truth(mask >> 16));
}

#define COMPARE(name)                                                                              \
  put(singly, __h##name(a, b), __h##name##2(p, q), from_mask(__h##name##2_mask(p, q)));            \
  put(both, __hb##name##2(p, q))

__global__ void comparisons(const One *as, const One *bs, float *singly, float *both,
                            float *operators, float *classes) {
  const One a = as[column()], b = bs[column()];
  const Two p = pair_from(as), q = pair_from(bs);
  COMPARE(eq), COMPARE(ne), COMPARE(lt), COMPARE(le), COMPARE(gt), COMPARE(ge);
  COMPARE(equ), COMPARE(neu), COMPARE(ltu), COMPARE(leu), COMPARE(gtu), COMPARE(geu);
  put(operators, a == b, a != b, (a < b), a <= b, (a > b), a >= b);
  put(operators, p == q, p != q, (p < q), p <= q, (p > q), p >= q);
  put(classes, __hisnan(a), __hisnan2(p), __hisinf(a), __hisinf2(p), bool(a));
}
