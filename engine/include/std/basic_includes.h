// Declares the basic names in std, for code whose own standard #includes hipscen has left out.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
