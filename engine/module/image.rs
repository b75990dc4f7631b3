//! A compiled module: its code, and the kernels, variables and coverage counters in it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::element::ElementType;

/// A compiled module, ready for a device to load.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Image {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// One for each of the request's kernels, in its order.
    pub kernels: Vec<Kernel>,
    /// One for each of the request's variables, in its order.
    pub variables: Vec<Variable>,
    /// Whether a kernel could write a variable of the module. True if that cannot be ruled out.
    pub has_writable_variables: bool,
    /// Whether a kernel could call `printf`.
    pub prints: bool,
    /// The compiler's warnings.
    pub messages: String,
    /// The generated code as text, if the request asked for it.
    pub assembly: Option<String>,
    /// Present if the request asked for coverage.
    pub counters: Option<Counters>,
}

/// An instrumented image's coverage counters. Each loaded copy has its own, which start at 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    /// A kernel that, launched as one thread, copies all the counters to a `u64` buffer.
    pub reader: Kernel,
    pub functions: Vec<CountedFunction>,
    /// How many counters there are.
    pub len: usize,
    /// An ELF file with the coverage mapping, which `llvm-cov` reads together with a profile.
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountedFunction {
    /// The name in a profile: the symbol, after the file's name if the function is static.
    pub name: String,
    /// The hash of the function's control flow.
    pub hash: u64,
    /// The function's range of the image's counters. The first counts its calls.
    pub counters: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// As the spec names it: `square<float>`.
    pub name: String,
    /// The symbol by which the device's loader finds it in the image.
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    pub accesses: Accesses,
}

impl Kernel {
    /// A kernel whose accesses are not known.
    pub fn new(name: String, symbol: String, parameters: Vec<Parameter>) -> Self {
        Self { name, symbol, parameters, accesses: Accesses::default() }
    }
}

/// What a kernel's source proves about its use of memory. The default proves nothing.
/// Parameters are given by their positions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accesses {
    /// The pointers that the kernel only writes through, as in `out[i] = value`.
    pub only_stored: Vec<usize>,
    /// Present if every access is in a statement such as `out[i] = f(in[i])`, with one index. Each
    /// pair is a pointer that is read, and the pointer that the same statement writes.
    pub elementwise: Option<Vec<(usize, usize)>>,
}

/// A variable of a module, which the host can reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// As the spec names it: `stats::weights`.
    pub name: String,
    /// The symbol by which the device's loader finds it in the image.
    pub symbol: String,
    /// Whether the symbol is a pointer to the variable, which is how a `static` one is reached.
    pub is_indirect: bool,
    /// The variable's size. `None` in a prebuilt binary, where only the loader knows it.
    pub bytes: Option<usize>,
    /// The variable's type without its array dimensions, if that is a scalar.
    pub element: Option<ElementType>,
    pub read_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// The C++ type, for messages.
    pub spelling: String,
    pub kind: ParameterKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParameterKind {
    Scalar(ElementType),
    Pointer {
        /// `None` where it points to anything but a scalar: `void`, a vector, a struct, a pointer.
        element: Option<ElementType>,
        /// Whether it points to `const`.
        read_only: bool,
    },
    /// A struct, vector or other class passed by value. A size of 0 stands for a reference, which
    /// cannot be passed.
    Aggregate {
        size: usize,
        align: usize,
    },
    /// A parameter of a prebuilt binary that states only its size in bytes.
    Untyped {
        size: usize,
        /// `None` where the binary does not tell a pointer from a value of the same size.
        pointer: Option<bool>,
    },
}

impl ParameterKind {
    /// How many 64-bit words the parameter takes among a launch's arguments.
    pub fn words(self) -> usize {
        match self {
            Self::Aggregate { size, .. } | Self::Untyped { size, .. } => size.div_ceil(8).max(1),
            Self::Scalar(_) | Self::Pointer { .. } => 1,
        }
    }
}
