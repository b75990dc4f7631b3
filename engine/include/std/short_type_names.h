// The short names of <sys/types.h>, <time.h> and HIP, which the vendors' compilers always have.
// Global: uchar ushort uint ulong ssize_t clock_t
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
typedef long clock_t;
