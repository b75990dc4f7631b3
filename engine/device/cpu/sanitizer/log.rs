//! The log of the bugs (findings) that the sanitizer finds in a case. Repeats are only counted.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;

use super::program::Program;
use super::stamp::SiteId;
use crate::device::{Bug, Finding};

/// Identifies a finding. Findings with the same key are repeats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub bug: Bug,
    pub tag: usize,
    pub site: SiteId,
    pub other_site: Option<SiteId>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Evidence {
    Seen,
    /// A bad array index. If an access on that line is reported too, this finding is dropped.
    Index,
}

pub struct Entry {
    pub finding: Finding,
    /// Where the read is, if a plain read races with an atomic. The finding is dropped if that read
    /// turns out to give a compare-and-swap its expected value, which may safely be stale.
    pub read: Option<(Arc<Program>, SiteId)>,
}

/// The findings by key. A taken entry stays as `None`, so that its repeats are not reported anew.
#[derive(Default)]
pub struct Log(IndexMap<Key, Option<Entry>>);

impl Log {
    /// Counts a repeat of the finding with this key. Returns false if there is no such finding.
    pub fn repeat(&mut self, key: Key) -> bool {
        let entry = self.0.get_mut(&key);
        entry.map(|entry| entry.iter_mut().for_each(|entry| entry.finding.count += 1)).is_some()
    }

    pub fn add(&mut self, key: Key, entry: Entry) {
        if entry.finding.has_stopped || !self.repeat(key) {
            self.0.insert(key, Some(entry));
        }
    }

    /// Takes the findings that have not been taken before, in the order in which they were found.
    pub fn take(&mut self) -> Vec<Finding> {
        let taken =
            self.0.iter_mut().filter_map(|(key, entry)| Some((key.evidence, entry.take()?)));
        let is_guess = |(program, site): &(Arc<Program>, SiteId)| {
            program.sites[*site as usize].is_guess.load(Relaxed)
        };
        let taken =
            Vec::from_iter(taken.filter(|(_, entry)| !entry.read.as_ref().is_some_and(is_guess)));
        let is_covered = |index: &Finding| {
            taken.iter().any(|(evidence, Entry { finding, .. })| {
                *evidence == Evidence::Seen
                    && (finding.bug, finding.tag) == (index.bug, index.tag)
                    && finding.lines[0].0 == index.lines[0].0
            })
        };
        let kept = taken.iter().filter(|(evidence, Entry { finding, .. })| {
            *evidence == Evidence::Seen || finding.has_stopped || !is_covered(finding)
        });
        kept.map(|(_, entry)| entry.finding.clone()).collect()
    }
}
