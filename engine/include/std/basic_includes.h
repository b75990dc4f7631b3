// The names that a standard header which was left out would have brought into std.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
