//! Workers, scheduling, the executor, and the stream of events.
//!
//! `worker` and `execute` run in a worker process, the only kind that loads a runtime or a
//! compiler. The rest runs in the main process, which watches them from outside.

mod backends;
mod board;
mod capture;
mod channel;
mod descendants;
mod events;
mod execute;
mod process;
mod programs;
mod protocol;
mod relay;
mod schedule;
mod sites;
mod suite;
mod supervise;
mod texts;
pub mod timeline;
mod worker;

pub use backends::{BackendChoice, BackendName, survey};
pub use events::{CaseResult, Event, Status};
pub use process::Interrupt;
pub use protocol::Task;
pub use schedule::{Options, run};
pub use suite::{Entry, Selection, Suite};
pub use worker::serve;
