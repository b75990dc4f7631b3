#pragma once

#include <cstdio>
#include <cstdlib>

// Ends the program unless `status` is zero.
#define CHECK(status)                                                                              \
  do {                                                                                             \
    if (const int code = (status)) {                                                               \
      fprintf(stderr, "%s:%d: %s is %d\n", __FILE__, __LINE__, #status, code);                     \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (false)
