// The small headers whose names a left-out standard header would have brought into std.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
