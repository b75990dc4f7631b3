// Runs a kernel on the calling thread.
#pragma once

#include "device/abi.h"

namespace stand_in {

// Blocks run one after another, and a block's threads take turns between barriers.
void run_grid(const Kernel &kernel, Triple grid, Triple block, void *const *arguments);

} // namespace stand_in
