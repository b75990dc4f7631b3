//! What is particular to a backend: HIP, liboffload and the CPU device.

mod graphs;
mod hip;
mod hip_calls;
mod offload;
mod sanitizer;
mod several_gpus;
mod warps;
