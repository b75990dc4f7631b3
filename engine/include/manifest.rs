//! The manifest: which compiler gets which header, under which name, and in which order.
//!
//! A header is on the compiler's include path, in its *prelude* (put before every source), or in
//! the *preamble* (put by `source` only before sources that need it). Paths start at this folder.

use crate::target::Vendor::{self, Amd, Nvidia};

/// The compilers that need different headers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CompilerKind {
    /// g++ or clang, for the CPU device.
    Cpu,
    /// hiprtc or NVRTC.
    Runtime(Vendor),
    /// hipcc, nvcc, or a clang that has ROCm's headers.
    Offline(Vendor),
    /// A clang that has none of the vendor's headers.
    Bare(Vendor),
}

/// Names for `#include`, each with its file. A folder stands for each file directly in it.
type Entries = &'static [(&'static str, &'static str)];

const EMPTY: &str = "common/empty.h";

const CPU: Entries = &[
    ("hip/", "cpu/hip/"),
    ("hipscen/", "cpu/hipscen/"),
    ("hipscen/cub/", "cpu/hipscen/cub/"),
    ("hipscen/portable/", "common/portable/"),
];
/// HIP's runtime headers, left empty: a GPU compiler's prelude has all that device code needs.
const HIP_RUNTIME: Entries = &[("hip/hip_runtime.h", EMPTY), ("hip/hip_runtime_api.h", EMPTY)];
const CUDA_GROUPS: Entries = &[
    ("cooperative_groups.h", "common/cooperative_groups.h"),
    ("cooperative_groups/", "common/cooperative_groups/"),
];
const CUDA_CONSTANTS: Entries = &[("math_constants.h", "common/cuda_math_constants.h")];
const HIP_CONSTANTS: Entries = &[("hip/hip_math_constants.h", "common/hip_math_constants.h")];
/// CUDA's 16-bit floats and complex numbers, for a compiler without the CUDA toolkit.
const CUDA_TYPES: Entries = &[
    ("cuComplex.h", "common/cuda_complex.h"),
    ("hipscen/bfloat16.h", "common/bfloat16.h"),
    ("hipscen/float16/", "common/float16/"),
    ("hipscen/half.h", "common/half.h"),
    ("vector_functions.h", EMPTY),
    ("vector_types.h", "common/next_vector_types.h"),
];
/// The types that only HIP has, for a compiler without ROCm's headers.
const HIP_TYPES: Entries = &[
    ("hip/hip_bfloat16.h", "common/hip_bfloat16.h"),
    ("hip/hip_complex.h", "common/hip_complex.h"),
    ("hip/hip_vector_types.h", EMPTY),
];
const WITHOUT_A_VENDOR: Entries = &[
    ("cuda_bf16.h", "common/bf16.h"),
    ("cuda_fp16.h", "common/fp16.h"),
    ("hip/hip_bf16.h", "common/bf16.h"),
    ("hip/hip_fp16.h", "common/fp16.h"),
    ("hipscen/vector_operators.h", VECTOR_OPERATORS),
    ("hipscen/vector_types.h", "common/vector_types.h"),
];
const CUDA_ON_HIP: Entries = &[("cuda_bf16.h", "hip/bf16.h"), ("cuda_fp16.h", "hip/fp16.h")];
const HIP_ON_CUDA: Entries = &[
    ("hip/hip_bf16.h", "cuda/bf16.h"),
    ("hip/hip_cooperative_groups.h", "cuda/cooperative_groups.h"),
    ("hip/hip_fp16.h", "cuda/fp16.h"),
];
/// hiprtc has most of HIP built in, but has no files to `#include`.
const HIPRTC: Entries = &[
    ("hip/hip_bf16.h", "hip/bf16.h"),
    ("hip/hip_bfloat16.h", EMPTY),
    ("hip/hip_complex.h", EMPTY),
    ("hip/hip_cooperative_groups.h", EMPTY),
    ("hip/hip_fp16.h", "hip/fp16.h"),
    ("hip/hip_vector_types.h", EMPTY),
];
const NVRTC: Entries = &[("cuda_runtime.h", EMPTY)];
const C_LIBRARY: Entries = &[
    ("assert.h", "std/cassert.h"),
    ("cassert", "std/cassert.h"),
    ("stddef.h", EMPTY),
    ("cstddef", EMPTY),
    ("stdint.h", EMPTY),
    ("cstdint", EMPTY),
    ("stdio.h", EMPTY),
    ("cstdio", EMPTY),
];

// The parts of the preludes. Each file may use those before it. `export` copies some of them.
pub const SCALARS: &str = "common/portable/numbers.h";
pub const VECTOR_OPERATORS: &str = "common/vector_operators.h";
pub const HIP_LANGUAGE_ON_CUDA: &str = "cuda/language.h";
pub const INDICES: &str = "common/indices.h";
pub const BUILT_INS_ON_HIP: &[&str] = &[
    "common/portable/from_cuda.h",
    "common/portable/packed.h",
    "common/portable/rounding.h",
    "hip/intrinsics.h",
    "hip/warps.h",
];
pub const BUILT_INS_ON_CUDA: &[&str] = &[
    "cuda/intrinsics.h",
    "common/portable/from_hip.h",
    "common/portable/ordered.h",
    "cuda/warps.h",
];
/// The built-ins for a bare clang. It would fuse `rounding.h`'s arithmetic on NVIDIA's GPUs.
const BUILT_INS_ON_BARE: &[&str] = &[
    "common/portable/from_cuda.h",
    "common/portable/from_hip.h",
    "common/portable/conversions.h",
    "common/portable/integers.h",
    "common/portable/packed.h",
    "bare/nvidia_maths.h",
];

impl CompilerKind {
    pub(super) fn include_path(self) -> Vec<(&'static str, &'static str)> {
        let amd = [CUDA_TYPES, CUDA_CONSTANTS, CUDA_GROUPS, CUDA_ON_HIP].concat();
        let nvidia = [HIP_TYPES, HIP_CONSTANTS, HIP_RUNTIME, HIP_ON_CUDA].concat();
        let neither = [CUDA_TYPES, CUDA_CONSTANTS, HIP_TYPES, HIP_CONSTANTS, WITHOUT_A_VENDOR];
        match self {
            Self::Cpu => [&neither.concat(), CUDA_GROUPS, CPU].concat(),
            Self::Runtime(Amd) => [&amd, HIP_CONSTANTS, HIP_RUNTIME, HIPRTC, C_LIBRARY].concat(),
            Self::Runtime(Nvidia) => [&nvidia, CUDA_CONSTANTS, NVRTC, C_LIBRARY].concat(),
            Self::Offline(Amd) => amd,
            Self::Offline(Nvidia) => nvidia,
            Self::Bare(Amd | Nvidia) => [&neither.concat(), HIP_RUNTIME].concat(),
        }
    }

    pub(super) fn prelude_files(self) -> Vec<&'static str> {
        let runtime: &[_] = &[INDICES, "std/cstdint.h", "std/cassert.h"];
        let cuda: &[_] = &[HIP_LANGUAGE_ON_CUDA, "cuda/printf.h"];
        let (language, built_ins): (&[&[_]], _) = match self {
            // The CPU's compiler includes `cpu/hip/hip_runtime.h`, which includes the rest.
            Self::Cpu => return Vec::new(),
            Self::Runtime(Amd) => (&[&["hip/hiprtc.h"], runtime], BUILT_INS_ON_HIP),
            Self::Runtime(Nvidia) => {
                (&[&["cuda/nvrtc.h"], cuda, &[VECTOR_OPERATORS], runtime], BUILT_INS_ON_CUDA)
            }
            Self::Offline(Amd) => (&[&["hip/hipcc.h"]], BUILT_INS_ON_HIP),
            Self::Offline(Nvidia) => {
                (&[&["cuda/nvcc.h", VECTOR_OPERATORS], cuda, &[INDICES]], BUILT_INS_ON_CUDA)
            }
            Self::Bare(Amd) => {
                (&[&["bare/amd.h", "bare/language.h", INDICES, "hip/warps.h"]], BUILT_INS_ON_BARE)
            }
            Self::Bare(Nvidia) => (
                &[&["bare/nvidia.h", "bare/language.h"], cuda, &[INDICES, "cuda/warps.h"]],
                BUILT_INS_ON_BARE,
            ),
        };
        [&language.concat(), &[SCALARS][..], built_ins].concat()
    }
}

/// A file of the preamble, which a module gets if it uses a name that the file defines.
pub struct StandIn {
    pub path: &'static str,
    /// The names of the standard header that the file stands in for. A compiler with a standard
    /// library gets that header instead. If there are none, every compiler gets the file.
    pub headers: &'static [&'static str],
}

/// Every stand-in, in the order in which the preamble has them.
pub const STAND_INS: [StandIn; 16] = [
    StandIn { path: TYPE_TRAITS, headers: &["type_traits"] },
    StandIn { path: "std/short_type_names.h", headers: &[] },
    StandIn { path: "common/qualifiers.h", headers: &[] },
    StandIn { path: "common/runtime_types.h", headers: &[] },
    StandIn { path: "common/textures.h", headers: &[] },
    StandIn { path: "common/hip_arch.h", headers: &[] },
    StandIn { path: "std/climits.h", headers: &["climits", "limits.h"] },
    StandIn { path: "std/cfloat.h", headers: &["cfloat", "float.h"] },
    StandIn { path: "std/cmath.h", headers: &["cmath", "math.h"] },
    StandIn { path: "std/cstdlib.h", headers: &["cstdlib", "stdlib.h"] },
    StandIn { path: "std/cstring.h", headers: &["cstring", "string.h"] },
    StandIn { path: "std/limits.h", headers: &["limits"] },
    StandIn { path: UTILITY, headers: &["utility"] },
    StandIn { path: "std/algorithm.h", headers: &["algorithm"] },
    StandIn { path: "std/functional.h", headers: &["functional"] },
    StandIn { path: "std/array.h", headers: &["array"] },
];
pub const TYPE_TRAITS: &str = "std/type_traits.h";
pub const UTILITY: &str = "std/utility.h";

// The other files of the preamble, each of which `source` adds by a rule of its own.
pub const BASIC_INCLUDES: &str = "std/basic_includes.h";
pub const CUDACC: &str = "common/cudacc.h";
pub const CUDA_VERSION: &str = "common/cuda_version.h";
pub const LINUX: &str = "common/linux.h";
pub const DYNAMIC_SHARED: &str = "cpu/dynamic_shared.h";
pub const UNSET_LOCALS: &str = "cpu/unset_locals.h";
pub const UNSUPPORTED: &str = "cpu/unsupported.h";

/// The vendors' libraries that the CPU device has a part of: the namespaces, and the header.
pub const CPU_LIBRARIES: [(&str, &str); 2] =
    [("cub hipcub", "cpu/hipscen/cub.h"), ("thrust", "cpu/hipscen/thrust.h")];
/// The headers that declare every maths function of the kernel language.
pub const MATHS: [&str; 2] = ["cpu/hipscen/maths.h", "cpu/hipscen/special.h"];
