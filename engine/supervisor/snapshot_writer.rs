//! Writes the snapshots that `--bless` records. The dispatcher's threads share one writer, so that
//! two cases cannot record different values in one file.

use std::collections::HashMap;
use std::mem::take;
use std::path::PathBuf;
use std::sync::Mutex;

use super::CaseResult;
use crate::diagnostic::{Code, Diagnostic, Status};
use crate::os::{lock, real_path};
use crate::output::{self, Kind, Output, Refusal};
use crate::protocol::Snapshot;
use crate::suite::Reads;

/// For each snapshot that a case of this run has passed with, its hash and that case's id.
#[derive(Default)]
pub struct SnapshotWriter(Mutex<HashMap<PathBuf, (blake3::Hash, String)>>);

impl SnapshotWriter {
    /// Writes the case's snapshots if it passed with no fault. If not, and a snapshot would have
    /// changed, the case gets a finding, so that it cannot look successful with nothing recorded.
    pub fn write_for(&self, result: &mut CaseResult, reads: &Reads) {
        let reason = match result.status() {
            Status::Pass if result.last_attempt.has_faulted => Some("it ends in a fault"),
            Status::Pass => None,
            _ => Some("it did not simply pass"),
        };
        if let Some(reason) = reason {
            let fails_run = result.fails_run() || result.status() == Status::Xfail;
            let refusal = changes(&result.to_confirm.snapshots).next().map(|snapshot| {
                let error = not_recorded(snapshot, reason);
                if fails_run { error.excused() } else { error.help("record from a sound run") }
            });
            result.diagnostics.extend(refusal);
            return;
        }
        let findings = self.record(&take(&mut result.to_confirm.snapshots), &result.info.id, reads);
        result.diagnostics.extend(findings);
    }

    fn record(&self, snapshots: &[Snapshot], id: &str, reads: &Reads) -> Vec<Diagnostic> {
        let mut recorded = lock(&self.0);
        let conflict = snapshots.iter().find_map(|snapshot| {
            let (hash, other) = recorded.get(&real_path(&snapshot.path))?;
            (*hash != blake3::hash(&snapshot.contents)).then(|| {
                not_recorded(snapshot, &format!("`{other}` has passed with other values in it"))
                    .help("give each case a file of its own, with its axes in the name: \"y_${n}.npy\"")
            })
        });
        let mut own = HashMap::new();
        let twice = snapshots.iter().find(|snapshot| {
            *own.entry(real_path(&snapshot.path)).or_insert(&snapshot.contents)
                != &snapshot.contents
        });
        let twice = twice.map(|snapshot| {
            not_recorded(snapshot, "another check of this case has other values for it")
                .help("give each check a file of its own")
        });
        if let Some(conflict) = conflict.or(twice) {
            return vec![conflict];
        }
        // Every file is checked before any is written, so that one refusal records none.
        let reader = |snapshot: &Snapshot| reads.reader_against_bless(&snapshot.path);
        let refusals = changes(snapshots).filter_map(|snapshot| {
            let path = real_path(&snapshot.path);
            let refusal = output::may_replace(&path, Kind::Snapshot, reader(snapshot)).err()?;
            Some(refused(snapshot, &refusal))
        });
        let refusals = Vec::from_iter(refusals);
        if !refusals.is_empty() {
            return refusals;
        }
        let record = |snapshot: &Snapshot| {
            let path = real_path(&snapshot.path);
            if recorded.contains_key(&path) {
                return Ok(None);
            }
            if snapshot.change.is_some() {
                let output = Output::to_file(&path, Kind::Snapshot)?;
                output.finish_with(&snapshot.contents, reader(snapshot))?;
            }
            recorded.insert(path, (blake3::hash(&snapshot.contents), id.to_owned()));
            Ok(snapshot.change.as_ref().map(|change| {
                let message = format!("recorded {}: {change}", snapshot.path.display());
                Diagnostic::note(Code::RunRecorded, message).at(&snapshot.span)
            }))
        };
        let outcomes = snapshots.iter().zip(snapshots.iter().map(record));
        let findings = outcomes.filter_map(|(snapshot, outcome)| {
            outcome.unwrap_or_else(|refusal| Some(refused(snapshot, &refusal)))
        });
        findings.collect()
    }
}

fn changes(snapshots: &[Snapshot]) -> impl Iterator<Item = &Snapshot> {
    snapshots.iter().filter(|snapshot| snapshot.change.is_some())
}

fn refused(snapshot: &Snapshot, refusal: &Refusal) -> Diagnostic {
    not_recorded(snapshot, &refusal.to_string())
        .help(refusal.help("keep snapshots in a folder that can be written"))
}

fn not_recorded(snapshot: &Snapshot, reason: &str) -> Diagnostic {
    let message = format!("{} was not recorded: {reason}", snapshot.path.display());
    Diagnostic::error(Code::ExpectNotRecorded, message).at(&snapshot.span)
}
