//! What a worker and the main process exchange under `--bless`, which records buffers as snapshots.
//!
//! The first run of a case proposes the snapshots. If one would change, the case runs again with
//! other bytes in unwritten memory, and must match the proposal. So a result is not recorded if it
//! varies, or if part of it was never written.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Span;

/// What a worker does when it comes to a check against a snapshot.
#[derive(Clone, Serialize, Deserialize)]
pub enum Blessing {
    /// Send what the file should hold, and give no verdict.
    Propose,
    /// Compare the buffer with these proposals, and not with the files.
    Confirm(Vec<Snapshot>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub path: PathBuf,
    pub span: Span,
    /// The whole file.
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
    /// How the file on disk differs. `None` if it is already up to date.
    pub change: Option<String>,
}
