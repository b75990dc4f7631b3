//! Workers, scheduling, the executor, and the stream of events.
//!
//! `worker` and `execute` run in a worker process, the only kind that loads a runtime or a
//! compiler. The rest runs in the main process, which watches them from outside.

mod artifacts;
mod attempt;
mod backends;
mod bless;
mod board;
mod capture;
mod channel;
mod confirm;
mod crew;
mod descendants;
mod events;
mod execute;
mod gpus;
mod handover;
mod interrupt;
mod judging;
pub mod known;
mod ledger;
mod namesakes;
mod options;
mod process;
mod program_files;
mod programs;
mod protocol;
mod reads;
mod relay;
mod rerun;
mod schedule;
mod scripts;
mod shard;
mod sites;
mod suite;
mod supervise;
mod texts;
pub mod timeline;
mod tool;
mod watch;
mod worker;
mod wrapper;

pub use artifacts::folder_name;
pub use backends::{BackendChoice, BackendName, survey};
pub use capture::tail;
pub use crew::Crew;
pub use events::{CaseResult, Event, Status};
pub use interrupt::Interrupt;
pub use judging::Judging;
pub use options::Options;
pub use process::WORKER_NAME;
pub use protocol::Task;
pub use reads::Reads;
pub use schedule::run;
pub use shard::Shard;
pub use suite::{Entry, Selection, Suite, literal_glob};
pub use watch::Watch;
pub use worker::{serve, serve_wrapped};
pub use wrapper::Wrapper;
