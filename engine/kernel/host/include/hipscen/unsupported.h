// Built-ins that the CPU device lacks. Using one is a compile error that says so.
#pragma once

#if __has_attribute(unavailable)
#define HIPSCEN_UNSUPPORTED(name)                                                                  \
  template <class... Operand>                                                                      \
  __attribute__((unavailable("the CPU device does not support it"))) int name(Operand...);
#else
#define HIPSCEN_UNSUPPORTED(name) template <class... Operand> int name(Operand...) = delete;
#endif


#undef HIPSCEN_UNSUPPORTED
