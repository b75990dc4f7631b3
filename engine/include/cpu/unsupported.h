// Stands where the CPU device lacks something. It has no definition, so a live use does not link.
template <int> void hipscen_lacks();
