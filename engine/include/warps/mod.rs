//! The warp functions and cooperative groups that a GPU's compiler lacks, since only the other
//! vendor has them.

mod convergence;

pub use convergence::{IN_BRANCHES, MARKER, could_shuffle_in_branches};

pub const ON_HIP: &str = include_str!("on_hip.h");
pub const ON_CUDA: &str = include_str!("on_cuda.h");

/// `<cooperative_groups.h>`, for HIP.
pub const GROUPS: &str = include_str!("../../compile/host/include/cooperative_groups.h");

/// `<cooperative_groups/reduce.h>` and `<cooperative_groups/scan.h>`, likewise.
pub const REDUCE: &str = include_str!("../../compile/host/include/cooperative_groups/reduce.h");
pub const SCAN: &str = include_str!("../../compile/host/include/cooperative_groups/scan.h");

/// `<cooperative_groups/memcpy_async.h>`, likewise.
pub const COPY: &str = include_str!("../../compile/host/include/cooperative_groups/memcpy_async.h");

/// All four, by their names.
pub const GROUPS_ON_HIP: [(&str, &str); 4] = [
    ("cooperative_groups.h", GROUPS),
    ("cooperative_groups/memcpy_async.h", COPY),
    ("cooperative_groups/reduce.h", REDUCE),
    ("cooperative_groups/scan.h", SCAN),
];
