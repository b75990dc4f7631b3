//! Finds reductions whose range is reversed, or is empty and so leaves a check nothing to look at.
//!
//! A triangular range such as `0..i` is rightly empty at times. So a range is a mistake only if it
//! has no terms at any of its uses, over all elements, iterations and devices.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;

use super::Result;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::os::lock;

/// All the uses so far of one range in a spec.
#[derive(Debug, Default)]
pub struct RangeUses {
    has_had_terms: AtomicBool,
    /// The error for the first bad use. It is reported only if no use has had terms.
    mistake: OnceLock<Diagnostic>,
}

impl RangeUses {
    pub fn has_had_terms(&self) -> bool {
        self.has_had_terms.load(Relaxed)
    }

    /// Notes one use. Unless it `needs_terms`, the range may be empty but not reversed.
    pub fn note(&self, start: i128, end: i128, needs_terms: bool, span: &Span) {
        if start < end {
            self.has_had_terms.store(true, Relaxed);
        } else if start > end {
            self.mistake.get_or_init(|| reversed(start, end).at(span));
        } else if needs_terms {
            self.mistake.get_or_init(|| empty(start).at(span));
        }
    }

    fn mistake(&self) -> Option<&Diagnostic> {
        self.mistake.get().filter(|_| !self.has_had_terms())
    }
}

fn reversed(start: i128, end: i128) -> Diagnostic {
    Diagnostic::error(Code::ExprReversedRange, format!("the range {start}..{end} is reversed"))
        .help("a range counts up, so write the lower bound first; to count down, use `n - 1 - k`")
}

fn empty(bound: i128) -> Diagnostic {
    let message = format!("this looks at nothing: the range {bound}..{bound} is empty");
    Diagnostic::error(Code::ExprEmptyRange, message)
        .help("correct the range; if it may be empty, say when, as in `n == 0 || all(...)`")
}

/// The uses of each range, by span and by text: all ranges that come from one `${}` share a span.
#[derive(Debug, Default)]
pub struct RangeLog(Mutex<IndexMap<(Span, String), Arc<RangeUses>>>);

impl RangeLog {
    /// The range's number in this log, and its uses.
    pub fn entry(&self, span: &Span, text: &str) -> (usize, Arc<RangeUses>) {
        let mut ranges = lock(&self.0);
        let entry = ranges.entry((span.clone(), text.to_owned()));
        (entry.index(), Arc::clone(entry.or_default()))
    }

    /// Refuses the first range that was a mistake at one use, and had terms at none.
    pub fn check(&self) -> Result<()> {
        lock(&self.0).values().find_map(|uses| uses.mistake()).cloned().map_or(Ok(()), Err)
    }
}
