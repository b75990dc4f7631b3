//! The generated function tables. Each function is a `Result`, since a library may lack it.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, dead_code)]
#![allow(clippy::type_complexity, clippy::undocumented_unsafe_blocks, clippy::upper_case_acronyms)]
#![allow(clippy::manual_c_str_literals)]

pub mod hiprtc;
pub mod nvrtc;
