//! The C++ headers that supply the kernel language.

pub mod intrinsics;
pub mod numbers;
pub mod warps;
