// <vector_types.h>: includes a project's own file of this name. The prelude has the vectors.
#if __has_include_next(<vector_types.h>) && !__has_include(<crt/host_defines.h>)
#include_next <vector_types.h>
#endif
