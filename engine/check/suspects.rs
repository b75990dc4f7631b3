//! Elements of 8 and 16 bits that may never have been written.
//!
//! Each value of so narrow an integer is a likely result, so one run cannot tell poison from data.
//! An element is a suspect while it has held the filler in every run so far. One that has done so
//! in all of them was never written.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Store, windows};
use crate::diagnostic::Diagnostic;
use crate::expr::Marked;
use crate::scenario::{Buffer, BufferId, Region};

/// What looks at a buffer, by its index among the case's checks or actions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Observer {
    Check(usize),
    Save(usize),
}

/// For each buffer that has any, a bit for each element, as [`Marked`] reads them.
pub type ByBuffer = HashMap<BufferId, ByteBuf>;

/// Those that one run leaves for the next.
pub type Suspects = HashMap<Observer, ByBuffer>;

/// Marks the elements of `region` that hold one of `values`, and are among the `earlier` suspects
/// if there has been an earlier run.
pub fn mark(
    found: &mut ByBuffer,
    (region, buffer): (&Region, &Buffer),
    values: &[u64],
    earlier: Option<Marked>,
    store: &dyn Store,
) -> Result<(), Diagnostic> {
    let mut bits = found.remove(&region.buffer).unwrap_or_default();
    for window in windows(region.range.clone()) {
        let bytes = store.read(region.buffer, window.clone())?;
        for (index, value) in window.zip(buffer.element.each_in(&bytes)) {
            if values.contains(&value) && earlier.is_none_or(|it| it.has(index)) {
                Marked::set(&mut bits, index);
            }
        }
    }
    found.extend((!bits.is_empty()).then_some((region.buffer, bits)));
    Ok(())
}

/// Marks the elements of `region` within eight bytes of poison in a row. Those are too many to be
/// chance, so the first run need not leave them to the others.
pub fn mark_runs(
    found: &mut ByBuffer,
    (region, buffer): (&Region, &Buffer),
    patterns: &BTreeSet<[u8; 4]>,
    store: &dyn Store,
) -> Result<(), Diagnostic> {
    let size = buffer.element.size();
    // A copy may have shifted a pattern.
    let is_poison = |run: &[u8]| {
        run[..4] == run[4..] && run.windows(4).any(|four| patterns.iter().any(|it| it == four))
    };
    for window in windows(region.range.clone()) {
        let bytes = store.read(region.buffer, window.clone())?;
        let runs = window.zip(bytes.windows(8).step_by(size)).filter(|(_, run)| is_poison(run));
        for (first, _) in runs {
            let bits = found.entry(region.buffer).or_default();
            (first..first + 8 / size).for_each(|index| Marked::set(bits, index));
        }
    }
    Ok(())
}
