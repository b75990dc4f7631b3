//! Workers, scheduling, the executor, and the stream of events.
//!
//! `worker` and `execute` run in a worker process, the only kind that loads a runtime or a
//! compiler. The rest runs in the main process, which watches them from outside.

mod artifacts;
mod backends;
mod capture;
mod confirm;
mod dispatcher;
mod events;
mod file_watcher;
mod gpus;
mod interrupt;
mod judging;
mod monitor;
mod options;
mod pool;
mod process;
mod slot;
mod snapshot_writer;
mod wrapper;
mod wrapper_run;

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
pub use dispatcher::run;
pub use file_watcher::Watch;
pub use wrapper::Wrapper;
