// The start of hipcc's prelude: what a source may use with no `#include`, as it may with hiprtc.

#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdint>
#include <cstdio>

// HIP may declare its printf after <cstdio> has named the host's.
namespace std {
using ::printf;
}
