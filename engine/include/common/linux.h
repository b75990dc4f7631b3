// Every compiler but NVRTC says which system it is on.
#ifndef __linux__
#define __linux__ 1
#endif
