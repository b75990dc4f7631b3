//! Writing for users: a spec from a kernel file.

pub mod new;
