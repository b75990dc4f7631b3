// Includes all of the CPU device's scalar built-ins: maths, atomics and intrinsics.
#pragma once

#include <hipscen/atomics.h>
#include <hipscen/maths.h>

// compile/host/core_only.rs defines this for a source that uses no name from the headers below.
#ifndef HIPSCEN_CORE_ONLY

#include <hipscen/fast.h>
#include <hipscen/special.h>

// The portable headers include nothing themselves, so their order matters.
#include <hipscen/portable/from_cuda.h>
#include <hipscen/portable/from_hip.h>

#include <hipscen/portable/conversions.h>
#include <hipscen/portable/integers.h>
#include <hipscen/portable/ordered.h>
#include <hipscen/portable/packed.h>
#include <hipscen/portable/rounding.h>

#endif
