// The kernel language of the CPU device. Every module starts with this header, so it includes
// nothing heavy.
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include <hipscen/heap.h>
#include <hipscen/intrinsics.h>
#include <hipscen/language.h>
#include <hipscen/ordering.h>
#include <hipscen/output.h>
#include <hipscen/threads.h>

#ifndef HIPSCEN_CORE_ONLY
#include <hipscen/vector_types.h>
#include <hipscen/warps.h>

#include <hipscen/vector_operators.h>
#endif

#ifdef HIPSCEN_LOCKSTEP
#include <hipscen/lockstep.h>
#endif

#ifdef HIPSCEN_SANITIZE
#include <hipscen/sanitizer.h>
#endif
