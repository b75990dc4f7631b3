// Stands in for <cassert>. Like the real one, it looks at NDEBUG each time that it is included.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
  ((__VA_ARGS__) ? (void)0                                                                         \
                 : hipscen_assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
