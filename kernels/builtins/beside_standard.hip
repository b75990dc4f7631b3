// The built-ins beside the standard library's functions of the same names.
#include "rows.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <math.h>

using namespace std;

static_assert(sizeof(sqrt(1.0f)) == 4 && sizeof(rsqrt(1.0f)) == 4 && sizeof(sqrt(1)) == 8);
static_assert(sizeof(min(1.0f, 1.0)) == 8 && sizeof(fmin(1.0f, 1)) == 8 && sizeof(abs(1ll)) == 8);

__global__ void compute(float *results, float four, float not_a_number) {
  Rows<float> put(results);
  put(min(not_a_number, four));
  put(max(int(four), 5u));
  put(fmaxf(not_a_number, four));
  put(abs(-four / 8));
  put(rsqrt(four));
  put(isnan(not_a_number));
  put(__expf(four - 4) + __exp10f(four - 4) + __cosf(four - 4));
  put(__logf(four - 3) + __log2f(four) + __log10f(four - 3));
  put(__sinf(four - 4) + __tanf(four - 4) + __tanhf(four - 4));
  put(__powf(-four, 2));
  float sine, cosine;
  __sincosf(four - 4, &sine, &cosine);
  put(cosine - sine);
}
