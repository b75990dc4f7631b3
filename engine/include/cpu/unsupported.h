// A call of this replaces inline assembly, which the CPU device cannot run. The function has no
// definition, so linking fails only if the call is reachable. The number identifies the assembly.
template <int> void hipscen_lacks();
