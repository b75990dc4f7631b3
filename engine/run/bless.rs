//! `--bless`: recording what buffers hold, as snapshots.
//!
//! A case that would change one is [confirmed](super::confirm) against what its first run would
//! record. So what was never written is not recorded, and nor is a result that varies.

use std::collections::HashMap;
use std::io::Write;
use std::mem::take;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{CaseResult, Status};
use crate::diagnostic::{Diagnostic, Span};
use crate::draft;
use crate::sync::lock;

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

/// For each snapshot that a case of this run has passed with, its hash and that case.
#[derive(Default)]
pub struct Ledger(Mutex<HashMap<PathBuf, (blake3::Hash, String)>>);

impl Ledger {
    /// Writes the snapshots of a case that has passed. Any other must not be green without them.
    pub fn settle(&self, result: &mut CaseResult) {
        let reason = match result.status() {
            Status::Pass if result.has_faulted => Some("it ends in a fault"),
            Status::Pass => None,
            _ => Some("it did not simply pass"),
        };
        if let Some(reason) = reason {
            let is_red = result.is_red() || result.status() == Status::Xfail;
            let refusal = changes(result).next().map(|snapshot| {
                let error = not_recorded(snapshot, reason);
                if is_red { error.excused() } else { error.help("record from a sound run") }
            });
            result.diagnostics.extend(refusal);
            return;
        }
        let findings = self.record(&take(&mut result.snapshots), &result.id);
        result.diagnostics.extend(findings);
    }

    fn record(&self, snapshots: &[Snapshot], id: &str) -> Vec<Diagnostic> {
        let mut claims = lock(&self.0);
        let conflict = snapshots.iter().find_map(|snapshot| {
            let (hash, other) = claims.get(&draft::true_path(&snapshot.path).ok()?)?;
            (*hash != blake3::hash(&snapshot.contents)).then(|| {
                not_recorded(snapshot, &format!("`{other}` has passed with other values in it"))
                    .help("give each case a file of its own, with its axes in the name: \"y_${n}.npy\"")
            })
        });
        let mut own = HashMap::new();
        let twice = snapshots.iter().find(|snapshot| {
            let Ok(path) = draft::true_path(&snapshot.path) else { return false };
            *own.entry(path).or_insert(&snapshot.contents) != &snapshot.contents
        });
        let twice = twice.map(|snapshot| {
            not_recorded(snapshot, "another check of this case has other values for it")
                .help("give each check a file of its own")
        });
        if let Some(conflict) = conflict.or(twice) {
            return vec![conflict];
        }
        let record = |snapshot: &Snapshot| {
            let path = draft::true_path(&snapshot.path)?;
            if claims.contains_key(&path) {
                return Ok(None);
            }
            if snapshot.change.is_some() {
                let mut file = draft::beside(&path)?;
                file.write_all(&snapshot.contents)?;
                file.persist(&path)?;
            }
            claims.insert(path, (blake3::hash(&snapshot.contents), id.to_owned()));
            std::io::Result::Ok(snapshot.change.as_ref().map(|change| {
                let message = format!("recorded {}: {change}", snapshot.path.display());
                Diagnostic::note("run::recorded", message).at(&snapshot.span)
            }))
        };
        let outcomes = snapshots.iter().zip(snapshots.iter().map(record));
        let findings = outcomes.filter_map(|(snapshot, outcome)| {
            outcome.unwrap_or_else(|error| {
                let error = not_recorded(snapshot, &error.to_string());
                Some(error.help("keep snapshots in a folder that can be written"))
            })
        });
        findings.collect()
    }
}

fn not_recorded(snapshot: &Snapshot, reason: &str) -> Diagnostic {
    let message = format!("{} was not recorded: {reason}", snapshot.path.display());
    Diagnostic::error("expect::not_recorded", message).at(&snapshot.span)
}
