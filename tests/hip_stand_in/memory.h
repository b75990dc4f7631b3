// Which memory a device can reach.
#pragma once

namespace stand_in {

// Whether `address` is in, or just past, pinned or managed memory, the device's own, or that of a
// peer to which it has access. Needs the big lock.
bool is_reachable(int device, const void *address);

} // namespace stand_in
