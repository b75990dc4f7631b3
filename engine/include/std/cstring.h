// Stands in for <cstring>, of which GPU code has only memcpy and memset.
// Global: memcpy memset
namespace std {
using ::memcpy;
using ::memset;
} // namespace std
