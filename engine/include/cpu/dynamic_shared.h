// What `extern __shared__` declarations are rewritten to.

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

// Its name is short enough to fit where the two keywords were.
[[maybe_unused]] static constexpr hipscen::AnyDynamicShared hipscen_shared{};
