//! Writing for users: a spec from a kernel file, and a program from a case.

pub mod export;
pub mod new;
