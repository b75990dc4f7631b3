// Goes before the user's source under hipcc, so that it needs no more `#include`s than with hiprtc.

#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdint>
#include <cstdio>

// Makes `std::printf` include HIP's device printf, which may be declared after <cstdio> was read.
namespace std {
using ::printf;
}
