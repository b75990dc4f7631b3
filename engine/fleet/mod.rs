//! Runs one suite on several pools (kinds of machine), each as a job array that Slurm schedules.

mod file;
mod follow;
mod script;
mod shards;
mod slurm;

pub use self::file::{FILE, Fleet, Pool};
pub use self::follow::run;
pub use self::script::PoolPlan;
