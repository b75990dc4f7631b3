// All the scalar built-ins: maths, atomics and intrinsics.
#pragma once

#include <hipscen/atomics.h>
#include <hipscen/maths.h>

// The engine defines this for a source that has none of the names below, as `lean.rs` knows them.
#ifndef HIPSCEN_LEAN

#include <hipscen/fast.h>
#include <hipscen/special.h>

// These include nothing themselves, so their order matters.
#include <hipscen/portable/from_cuda.h>
#include <hipscen/portable/from_hip.h>

#include <hipscen/portable/conversions.h>
#include <hipscen/portable/integers.h>
#include <hipscen/portable/ordered.h>
#include <hipscen/portable/packed.h>
#include <hipscen/portable/rounding.h>

#endif
