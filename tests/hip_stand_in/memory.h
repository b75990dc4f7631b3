// Which memory a device can reach.
#pragma once

#include <cstddef>

namespace stand_in {

// Whether `address` is in, or just past, memory that `device` may use: its own, pinned or managed
// memory, or that of a peer to which it has access. Callers must hold the big lock.
bool is_reachable(int device, const void *address);

// Counts a loaded module's variables as the current device's memory, until they are forgotten.
void adopt_variables(const void *start, size_t bytes);
void forget_variables(const void *start);

} // namespace stand_in
