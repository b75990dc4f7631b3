// Goes before the user's source under nvcc, so that it needs no more `#include`s than under NVRTC.
// <cstdio> has to come before printf is a macro, and <cstdlib> before abort is.

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define abort() __trap()
