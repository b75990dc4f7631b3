#include <stdbool.h>

#include <offload/OffloadAPI.h>
