//! Whether a source file is HIP or CUDA.

use std::path::Path;

/// The language that a source file is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Hip,
    /// A `.cu` or `.cuh` file that never mentions HIP.
    Cuda,
    /// A `.cu` or `.cuh` file that tests HIP's macros or includes a header of HIP's, but not
    /// `hip_runtime.h`. It chooses its own branch for each compiler.
    PortableCuda,
}

impl Dialect {
    /// Decides by the file's name and its text, since ported HIP code often keeps its `.cu` name.
    pub fn of(path: &Path, text: &str) -> Self {
        if !path.extension().is_some_and(|extension| extension == "cu" || extension == "cuh") {
            Self::Hip
        } else if !["__HIP", "<hip/", "\"hip/"].iter().any(|sign| text.contains(sign)) {
            Self::Cuda
        } else if text.contains("hip/hip_runtime.h") {
            Self::Hip
        } else {
            Self::PortableCuda
        }
    }

    /// Whether `float4` and the other vectors are plain structs, with no operators.
    pub fn has_cuda_vectors(self) -> bool {
        match self {
            Self::Cuda | Self::PortableCuda => true,
            Self::Hip => false,
        }
    }

    /// Whether `__CUDACC__` and `CUDART_VERSION` are defined for it by every compiler.
    pub fn needs_cuda_macros(self) -> bool {
        match self {
            Self::Cuda => true,
            Self::Hip | Self::PortableCuda => false,
        }
    }
}

#[test]
fn a_cu_file_is_cuda_unless_it_includes_the_hip_runtime() {
    for (path, text, dialect) in [
        ("a.hip", "", Dialect::Hip),
        ("a.cuh", "// See hip/hip_runtime.h.", Dialect::Cuda),
        ("a.cu", "#ifdef __HIPCC__", Dialect::PortableCuda),
        ("a.cu", "#include <hip/hip_runtime.h>", Dialect::Hip),
    ] {
        assert_eq!(Dialect::of(path.as_ref(), text), dialect, "{path}: {text}");
    }
}
