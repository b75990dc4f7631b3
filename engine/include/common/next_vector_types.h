// <vector_types.h>, whose contents are there already. A project may have its own file of this name.
#if __has_include_next(<vector_types.h>) && !__has_include(<crt/host_defines.h>)
#include_next <vector_types.h>
#endif
