// Replaces what the CPU device cannot run. It has no definition, so a reachable use does not link.
template <int> void hipscen_lacks();
