// Built-ins that the CPU device lacks. Using one is a compile error that says so.
#pragma once

#if __has_attribute(unavailable)
#define HIPSCEN_UNSUPPORTED(name)                                                                  \
  template <class... Operand>                                                                      \
  __attribute__((unavailable("the CPU device does not support it"))) int name(Operand...);
#else
#define HIPSCEN_UNSUPPORTED(name) template <class... Operand> int name(Operand...) = delete;
#endif

HIPSCEN_UNSUPPORTED(__activemask)
HIPSCEN_UNSUPPORTED(__all)
HIPSCEN_UNSUPPORTED(__all_sync)
HIPSCEN_UNSUPPORTED(__any)
HIPSCEN_UNSUPPORTED(__any_sync)
HIPSCEN_UNSUPPORTED(__ballot)
HIPSCEN_UNSUPPORTED(__ballot_sync)
HIPSCEN_UNSUPPORTED(__lane_id)
HIPSCEN_UNSUPPORTED(__match_all_sync)
HIPSCEN_UNSUPPORTED(__match_any_sync)
HIPSCEN_UNSUPPORTED(__shfl)
HIPSCEN_UNSUPPORTED(__shfl_down)
HIPSCEN_UNSUPPORTED(__shfl_down_sync)
HIPSCEN_UNSUPPORTED(__shfl_sync)
HIPSCEN_UNSUPPORTED(__shfl_up)
HIPSCEN_UNSUPPORTED(__shfl_up_sync)
HIPSCEN_UNSUPPORTED(__shfl_xor)
HIPSCEN_UNSUPPORTED(__shfl_xor_sync)
HIPSCEN_UNSUPPORTED(__syncthreads_and)
HIPSCEN_UNSUPPORTED(__syncthreads_count)
HIPSCEN_UNSUPPORTED(__syncthreads_or)
HIPSCEN_UNSUPPORTED(__syncwarp)

#undef HIPSCEN_UNSUPPORTED
