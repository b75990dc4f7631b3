// Cooperative groups on the CPU device.
#include <hipscen/groups.h>
#include <hipscen/tiles.h>
