//! A suite that is spread over many machines.

mod fleet;
mod shards;
mod slurm;
