// Which memory a device can reach.
#pragma once

#include <cstddef>

namespace stand_in {

// Whether `address` is in, or just past, pinned or managed memory, the device's own, or that of a
// peer to which it has access. Needs the big lock.
bool is_reachable(int device, const void *address);

// A loaded module's variables are memory of the current device's, until it is unloaded.
void adopt_variables(const void *start, size_t bytes);
void forget_variables(const void *start);

} // namespace stand_in
