#include <hipscen/groups.h>
#include <hipscen/tiles.h>
