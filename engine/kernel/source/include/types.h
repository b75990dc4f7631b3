// The short names of <sys/types.h> and of HIP, which the vendors' compilers always have.
// Global: uchar ushort uint ulong ssize_t
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
