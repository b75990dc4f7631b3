//! Judges buffers and text against a case's expectations.

mod candidates;
mod compare;
mod condition;
mod diff;
mod guard;
mod judge;
mod mismatch;
mod poison;
mod reader;
mod strength;
mod text;
mod unwritten;

pub use candidates::UnwrittenCandidates;
pub use guard::{GUARD_BYTES, Guard, Side};
pub use judge::{Judge, checked_buffers, recorded};
pub use poison::{Poison, pattern_of as poison_pattern};
pub use reader::{Bytes, Reader, Store, WINDOW, pieces, stripes, windows};
pub use text::judge_text;

use crate::diagnostic::Diagnostic;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Fills `out` with copies of `pattern`, the last of them cut short if need be.
pub fn tile(out: &mut [u8], pattern: &[u8]) {
    let mut filled = pattern.len().min(out.len());
    out[..filled].copy_from_slice(&pattern[..filled]);
    while filled < out.len() {
        let more = filled.min(out.len() - filled);
        out.copy_within(..more, filled);
        filled += more;
    }
}
