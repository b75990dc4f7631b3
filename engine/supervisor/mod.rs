//! Workers, scheduling, the executor, and the stream of events.
//!
//! `worker` and `execute` run in a worker process, the only kind that loads a runtime or a
//! compiler. The rest runs in the main process, which watches them from outside.

mod artifacts;
mod attempt;
mod backends;
mod capture;
mod confirm;
mod events;
mod gpus;
mod interrupt;
mod judging;
mod ledger;
mod options;
mod pool;
mod process;
mod schedule;
mod supervise;
mod tool;
mod watch;
mod wrapper;

pub use artifacts::folder_name;
pub use backends::survey;
pub use capture::tail;
pub use events::{CaseResult, Event};
pub use interrupt::Interrupt;
pub use judging::Judging;
pub use options::Options;
pub use pool::Crew;
pub use process::WORKER_NAME;

pub use crate::protocol::{SavedFile, broken_backend as broken, set_environment};
pub use schedule::run;
pub use watch::Watch;
pub use wrapper::Wrapper;
