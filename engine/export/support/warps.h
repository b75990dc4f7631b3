// The case's numbers were worked out for one size of warp.

inline void need_warp_size(int device, int lanes) {
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, gpu(device)));
  if (properties.warpSize != lanes)
    cannot_judge("it was written for warps of " + std::to_string(lanes) + " lanes");
}
