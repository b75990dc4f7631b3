// The vectors of a clang that has none of the vendor's headers.
#include <hipscen/vector_types.h>

#include <hipscen/vector_operators.h>
