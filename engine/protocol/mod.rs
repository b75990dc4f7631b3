//! All that the main process and a worker share. Both are the same binary.
//!
//! The main process sends a [`Request`], usually a [`Job`]. The worker answers with a stream of
//! [`Message`]s, and keeps the steps that it has submitted in a table in shared memory. The checks
//! that either process may have to judge, such as those of text, are here too.

pub mod channel;
mod environment;
pub mod handover;
pub mod in_flight;
mod job;
mod messages;
pub mod scripts;
mod sites;
mod snapshot;
mod stale_files;
pub mod texts;
mod timeline;
mod visible_gpus;

pub use channel::Inbox;
pub use environment::{RUN_VARIABLE, run_identity, set_environment};
pub use handover::WorkerEnvironment;
pub use in_flight::InFlightTable;
pub use job::{CaseOptions, Job, Task, Variation};
pub use messages::{CaseManifest, Claim, Ending, Message, Request, SavedFile, broken_backend};
pub use scripts::{is_program, is_script, is_system_file};
pub use sites::{Sites, allows};
pub use snapshot::{Blessing, Snapshot};
pub use stale_files::StaleFileCheck;
pub use texts::MAX_OUTPUT_BYTES;
pub use timeline::{Arrow, Slice, Stage, Timeline, Track, now};
pub use visible_gpus::{CUDA_DEVICES, GpuFilter, HIP_DEVICES, ROCR_DEVICES};
