// NVIDIA's qualifiers, for the other compilers. All but __managed__ are only optimiser hints.
#if !defined(__managed__) && !defined(__HIP__)
#define __managed__ __device__
#endif
#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __maxnreg__
#define __maxnreg__(...)
#endif
#ifndef __inline_hint__
#define __inline_hint__ inline
#endif
