//! `--bless`: recording what buffers hold, as snapshots.
//!
//! A case that would change one is [confirmed](super::confirm) against what its first run would
//! record. So what was never written is not recorded, and nor is a result that varies.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Span;

/// What a worker does at a check of a snapshot.
#[derive(Clone, Serialize, Deserialize)]
pub enum Blessing {
    /// Sends what the file should hold, in place of a verdict.
    Propose,
    /// Judges it against these, in place of the files.
    Confirm(Vec<Snapshot>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub path: PathBuf,
    pub span: Span,
    /// The whole file.
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
    /// Why the file must be written, if it must.
    pub change: Option<String>,
}
