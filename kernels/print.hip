// Only conversions that both vendors document.
#include <cstdio>
#include <hip/hip_runtime.h>

__global__ void print_formats(int number, long long wide, double real) {
  const unsigned natural = -number;
  printf("integers %d %i %u %o %x %X\n", number, number, natural, natural, natural, natural);
  printf("flags [%6d] [%-6d] [%06d] [%+d] [%#x] [%.5d]\n", number, number, number, -number, natural,
         number);
  printf("sizes %hd %lld %llu %llx\n", short(number), wide, 0ull + wide, 0ull + wide);
  printf("reals %f %.2f %e %E %g [%9.3f]\n", real, real, real, real, real, real);
  printf("text %c [%s] [%6s] [%-6s]\n", 'a', "word", "word", "word");
  // Narrow arguments are promoted, and wide ones follow them at every alignment.
  printf("mixed %c %f %d %lld %.2f %s %d\n", 'z', real, short(number), wide, float(real), "end",
         number);
}

__global__ void print_text(const char *text, int from) { printf("<%s>\n", text + from); }

__global__ void print_and_double(int *value) {
  printf("value %d\n", *value);
  *value *= 2;
}
