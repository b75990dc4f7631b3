// The overloads of `min`, `max` and `abs` that clang has for AMD's GPUs, and not for NVIDIA's.
#ifdef __NVPTX__

// Overloads for mixed types. The empty pack `None` makes overload resolution prefer user templates.
#define HIPSCEN_MIXED(name)                                                                        \
  template <class Left, class Right, class... None, class Common = decltype(Left() * Right())>     \
  __device__ inline hipscen::scalar::For<hipscen::scalar::Integers | hipscen::scalar::Reals,       \
                                         Common>                                                   \
  name(Left left, Right right, None...) {                                                          \
    static_assert(sizeof...(None) == 0, "it takes two numbers");                                   \
    return name(Common(left), Common(right));                                                      \
  }

HIPSCEN_MIXED(min)
HIPSCEN_MIXED(max)

#undef HIPSCEN_MIXED

#define HIPSCEN_ABSOLUTE(name, Integer)                                                            \
  HIPSCEN_BUILT_IN Integer name(Integer x) { return x < 0 ? -x : x; }

HIPSCEN_ABSOLUTE(abs, int)
HIPSCEN_ABSOLUTE(abs, long)
HIPSCEN_ABSOLUTE(abs, long long)
HIPSCEN_ABSOLUTE(labs, long)
HIPSCEN_ABSOLUTE(llabs, long long)

#undef HIPSCEN_ABSOLUTE

HIPSCEN_BUILT_IN float abs(float x) { return fabsf(x); }
HIPSCEN_BUILT_IN double abs(double x) { return fabs(x); }

#endif
