// Lets one device's kernels access another device's memory.
// Defines: enable_peer_access

inline void enable_peer_access(int device, int peer) {
  if (gpu(device) == gpu(peer))
    return;
  int is_possible = 0;
  CHECK(hipDeviceCanAccessPeer(&is_possible, gpu(device), gpu(peer)));
  if (!is_possible)
    cannot_judge("its GPUs need peer access");
  use_device(device);
  const hipError_t status = hipDeviceEnablePeerAccess(gpu(peer), 0);
  if (status != hipErrorPeerAccessAlreadyEnabled)
    check_status(status, "enabling peer access");
}
