// Stands in for <cstring>, of which a GPU has these two.
// Global: memcpy memset
namespace std {
using ::memcpy;
using ::memset;
} // namespace std
