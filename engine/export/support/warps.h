// Exits with no verdict unless the GPU has the warp size that the case's numbers were computed for.
// Defines: need_warp_size

inline void need_warp_size(int device, int lanes) {
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, gpu(device)));
  if (properties.warpSize != lanes)
    cannot_judge("it was written for warps of " + std::to_string(lanes) + " lanes");
}
