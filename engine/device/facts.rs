//! What a backend says of itself and its devices.

use serde::{Deserialize, Serialize};

/// The loaded runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuntimeFacts {
    /// `hip`, `cuda` or `cpu`.
    pub backend: String,
    /// Major, minor and patch.
    pub version: [u32; 3],
}

/// One physical device. Properties have HIP's names, in bytes and kHz.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceFacts {
    pub name: String,
    /// The bare processor: `gfx942`, `sm_90`, `cpu`.
    pub arch: String,
    /// What to compile for: the processor with its features, as in `gfx942:sramecc+:xnack-`.
    pub target: String,
    pub total_global_mem: u64,
    pub shared_mem_per_block: u64,
    pub multi_processor_count: u32,
    pub clock_rate: u32,
    pub warp_size: u32,
    pub max_threads_per_block: u32,
    pub max_threads_dim: [u32; 3],
    pub max_grid_size: [u32; 3],
    pub printf: bool,
    pub managed_memory: bool,
    pub cooperative_launch: bool,
    pub host_native_atomics: bool,
    /// The other devices whose memory its kernels can use, by ordinal.
    pub peers: Vec<usize>,
}
