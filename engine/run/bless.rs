//! `--bless`: recording what buffers hold, as snapshots.
//!
//! A case that would change one runs twice. The second run starts from other poison, and is judged
//! against what the first would record. So bytes that were never written are not recorded, and nor
//! is a result that changes with them, or from run to run.

use std::mem::take;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::attempt::Seat;
use super::{CaseResult, Status};
use crate::diagnostic::{Diagnostic, Span};
use crate::spec::{Case, Spec};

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

fn changes(result: &CaseResult) -> impl Iterator<Item = &Snapshot> {
    result.snapshots.iter().filter(|snapshot| snapshot.change.is_some())
}

/// One attempt at a case, which leaves its snapshots in `result` and writes none.
pub fn attempt(seat: &mut Seat, case: &Case, spec: &Spec, result: &mut CaseResult) {
    result.snapshots.clear();
    seat.blessing = Some(Blessing::Propose);
    seat.attempt(case, spec, result);
    if result.status() != Status::Pass || changes(result).next().is_none() {
        return;
    }
    seat.blessing = Some(Blessing::Confirm(result.snapshots.clone()));
    result.diagnostics.retain(|finding| finding.is("run::moved"));
    seat.attempt(case, spec, result);
    let placed = |finding: Diagnostic| match finding.is_error() {
        true => finding.prefixed("in a second run, held to the first: "),
        false => finding,
    };
    result.diagnostics = take(&mut result.diagnostics).into_iter().map(placed).collect();
}
