// Chooses the entry of an offload bundle that the device runs.
#pragma once

#include <string>

namespace stand_in {

// Whether code for the target `wanted`, such as gfx942:xnack-, runs on the device.
bool runs_here(const std::string &wanted);

// A bundle's entry for the device, or `image` itself if it is no bundle. `unpacked` keeps the bytes
// of a bundle that was compressed. Throws a Status if no entry fits.
const void *choose_code(const void *image, std::string &unpacked);

} // namespace stand_in
