//! The headers for vectors, 16-bit floats and complex numbers, and which compiler needs which.

mod own_operators;

pub use own_operators::prefer_own_operators;

use crate::module::Request;
use crate::target::Vendor;

/// Each file's path in a compile's folder, and its text.
type Headers = &'static [(&'static str, &'static str)];

macro_rules! headers {
    ($($name:literal $(= $file:literal)?),* $(,)?) => {
        &[$((concat!("include/", $name), headers!(@text $name $($file)?))),*]
    };
    (@text $name:literal $file:literal) => { include_str!(concat!("include/", $file)) };
    (@text $name:literal) => { include_str!(concat!("include/", $name)) };
}

/// What stands in for the vendors' types and functions.
const IMPLEMENTATION: Headers = headers![
    "hipscen/bfloat16.h",
    "hipscen/half.h",
    "hipscen/narrow.h",
    "hipscen/narrow_arithmetic.h",
    "hipscen/narrow_atomics.h",
    "hipscen/narrow_conversions.h",
    "hipscen/narrow_format.h",
    "hipscen/narrow_operators.h",
    "hipscen/narrow_types.h",
    "cuComplex.h" = "hipscen/complex.h",
    "vector_functions.h" = "../../../compile/rtc/include/built_in.h",
    "vector_types.h" = "own/vector_types.h",
];

const ON_NEITHER: Headers = headers![
    "hipscen/vector_operators.h",
    "hipscen/vector_types.h",
    "cuda_bf16.h" = "own/bf16.h",
    "cuda_fp16.h" = "own/fp16.h",
    "hip/hip_bf16.h" = "own/bf16.h",
    "hip/hip_fp16.h" = "own/fp16.h",
];

/// What every compiler but AMD's own lacks.
const ONLY_HIP_HAS: Headers = headers![
    "hip/hip_bfloat16.h" = "hipscen/plain_bfloat16.h",
    "hip/hip_complex.h" = "hipscen/hip_complex.h",
    "hip/hip_vector_types.h" = "../../../compile/rtc/include/built_in.h",
];

const ON_CUDA: Headers =
    headers!["hip/hip_bf16.h" = "on_cuda/bf16.h", "hip/hip_fp16.h" = "on_cuda/fp16.h"];

const ON_HIP: Headers = headers!["cuda_bf16.h" = "on_hip/bf16.h", "cuda_fp16.h" = "on_hip/fp16.h"];

const ON_HIPRTC: Headers = headers![
    "hip/hip_bf16.h" = "on_hip/bf16.h",
    "hip/hip_bfloat16.h" = "../../../compile/rtc/include/built_in.h",
    "hip/hip_complex.h" = "../../../compile/rtc/include/built_in.h",
    "hip/hip_fp16.h" = "on_hip/fp16.h",
    "hip/hip_vector_types.h" = "../../../compile/rtc/include/built_in.h",
];

/// HIP's operators, for a prelude that follows CUDA's vector types.
pub const OPERATORS: &str = include_str!("include/hipscen/vector_operators.h");

/// For an offline compiler that has the headers of `vendor`, or of none.
pub fn headers(vendor: Option<Vendor>) -> Vec<(&'static str, &'static str)> {
    match vendor {
        None => [IMPLEMENTATION, ON_NEITHER, ONLY_HIP_HAS].concat(),
        Some(Vendor::Nvidia) => [ON_CUDA, ONLY_HIP_HAS].concat(),
        Some(Vendor::Amd) => [IMPLEMENTATION, ON_HIP].concat(),
    }
}

/// For hiprtc or NVRTC, each under the name by which it is included.
pub fn stand_ins(vendor: Vendor) -> Vec<(&'static str, &'static str)> {
    let built_in = if vendor == Vendor::Amd { ON_HIPRTC } else { &[] };
    (headers(Some(vendor)).iter().chain(built_in))
        .map(|&(path, text)| (path.trim_start_matches("include/"), text))
        .collect()
}

/// Makes our vectors aggregates, as CUDA's are. Otherwise they have HIP's constructors.
pub const CUDA_VECTORS: &str = "HIPSCEN_CUDA_VECTORS";

/// The request without our vectors, if these errors may mean that its source defines its own.
pub fn with_own_vectors(request: &Request, messages: &str) -> Option<Request> {
    messages.contains("hipscen/vector_types.h").then(|| {
        let mut request = request.clone();
        request.defines.push(("HIPSCEN_OWN_VECTORS".to_owned(), "1".to_owned()));
        request
    })
}
