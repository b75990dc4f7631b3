// Choosing the code that the device runs.
#pragma once

#include <string>

namespace stand_in {

bool runs_here(const std::string &wanted);

// A bundle's entry for the device, or `image` itself if it is no bundle. `unpacked` keeps the bytes
// of one that was compressed. Throws a Status if there is no entry to take.
const void *choose_code(const void *image, std::string &unpacked);

} // namespace stand_in
