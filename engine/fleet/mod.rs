//! Runs one suite on several Slurm pools, with a job array for each. Slurm does all the scheduling.

mod file;
mod follow;
mod script;
mod shards;
mod slurm;

pub use self::file::{FILE, Fleet, Pool};
pub use self::follow::run;
pub use self::script::PoolPlan;
