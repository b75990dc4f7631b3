// Stands in for <cstdlib>.
#ifndef RAND_MAX
#define RAND_MAX 2147483647
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#endif

namespace std {
using ::abs;
using ::labs;
using ::llabs;
#ifndef __clang__
using ::free;
using ::malloc;
#endif
} // namespace std
