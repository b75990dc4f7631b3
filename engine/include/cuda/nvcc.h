// The start of nvcc's prelude: what a source may use with no `#include`, as it may with NVRTC.
// <cstdio> has to come before printf is a macro, and <cstdlib> before abort is.

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define abort() __trap()
