// Replaces CUDA's <vector_types.h>, whose types are already defined. If the user's project has a
// file of the same name, which this one would hide, that file is included.
#if __has_include_next(<vector_types.h>) && !__has_include(<crt/host_defines.h>)
#include_next <vector_types.h>
#endif
