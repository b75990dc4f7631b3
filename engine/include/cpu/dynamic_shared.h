// The types that source/dynamic_shared.rs rewrites `extern __shared__` declarations to use.

namespace hipscen {

template <class _Array> struct DynamicShared {
  __attribute__((always_inline)) _Array &operator()() const {
    return *(_Array *)::hipscen::dynamic_shared();
  }
};

struct AnyDynamicShared {
  template <class _Array> __attribute__((always_inline)) operator _Array &() const {
    return *(_Array *)::hipscen::dynamic_shared();
  }
};

} // namespace hipscen

// The name is short, so that rewriting a declaration moves no code to another column.
[[maybe_unused]] static constexpr hipscen::AnyDynamicShared hipscen_shared{};
