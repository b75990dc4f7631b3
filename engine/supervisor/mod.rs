//! Runs a suite's cases on worker processes, and turns what happens into events for reporters.
//!
//! All of this is in the main process, which loads no runtime and no compiler, so that a case that
//! crashes or hangs costs only its worker. Each role below calls the next:
//!
//! 1. `dispatcher` hands cases to threads, and is the only role that emits events.
//! 2. `judging` repeats and retries a case, and applies known failures.
//! 3. `confirm` runs a case again to show that its result does not depend on unwritten memory.
//! 4. `slot` finds a worker and a scratch folder for each run of the case.
//! 5. `monitor` gives that worker its job, and follows it to the end.
//! 6. `process` starts and stops a worker, and is the only role that holds its socket.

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
mod result;
mod slot;
mod snapshot_writer;
mod wrapper;
mod wrapper_run;

pub use artifacts::folder_name;
pub use backends::survey;
pub use capture::tail;
pub use dispatcher::run;
pub use events::Event;
pub use file_watcher::FileWatcher;
pub use interrupt::Interrupt;
pub use judging::Judging;
pub use options::Options;
pub use pool::WorkerPool;
pub use process::WORKER_NAME;
pub use result::{CaseResult, TaskOutput};
pub use wrapper::Wrapper;
