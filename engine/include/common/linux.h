// Defines __linux__, which every compiler but NVRTC does itself.
#ifndef __linux__
#define __linux__ 1
#endif
