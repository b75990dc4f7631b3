// What a source may use without including it, as it may with hiprtc.

#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdint>
#include <cstdio>

// HIP may declare its printf after <cstdio> has named the host's.
namespace std {
using ::printf;
}
