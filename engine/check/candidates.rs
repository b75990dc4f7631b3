//! Tracks the integers of 8 and 16 bits that may never have been written.
//!
//! A buffer with no `init` starts out holding a *filler*, which in the first run is a pattern
//! called *poison*. Any value of so small an integer is a likely result, so one run cannot tell
//! poison from data, and the case runs again with other fillers. An element is a *candidate* while
//! it has held the filler in every run so far. A candidate after the last run was never written.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Result, Store, windows};
use crate::expr::ElementSet;
use crate::scenario::{Buffer, BufferId, Region};

/// The check or the `save` step that reads a buffer, by its index among the checks or the actions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Observer {
    Check(usize),
    Save(usize),
}

/// For each buffer, a set of its elements, as the bits of an [`ElementSet`]. No set is empty.
pub type ByBuffer = HashMap<BufferId, ByteBuf>;

/// The candidates that one run leaves for the next.
pub type UnwrittenCandidates = HashMap<Observer, ByBuffer>;

/// Adds to `found` the elements of `region` that hold one of `values`. After the first run, only
/// the `earlier` candidates are considered.
pub fn add_holding(
    found: &mut ByBuffer,
    (region, buffer): (&Region, &Buffer),
    values: &[u64],
    earlier: Option<ElementSet>,
    store: &dyn Store,
) -> Result<()> {
    let mut bits = found.remove(&region.buffer).unwrap_or_default();
    for window in windows(region.range.clone()) {
        let bytes = store.read(region.buffer, window.clone())?;
        for (index, value) in window.zip(buffer.element.each_in(&bytes)) {
            if values.contains(&value) && earlier.is_none_or(|it| it.has(index)) {
                ElementSet::set(&mut bits, index);
            }
        }
    }
    found.extend((!bits.is_empty()).then_some((region.buffer, bits)));
    Ok(())
}

/// Adds to `found` the elements of `region` that lie in eight consecutive bytes of poison. So many
/// cannot be chance, so these need no further run.
pub fn add_poison_runs(
    found: &mut ByBuffer,
    (region, buffer): (&Region, &Buffer),
    patterns: &BTreeSet<[u8; 4]>,
    store: &dyn Store,
) -> Result<()> {
    let size = buffer.element.size();
    // A copy may have shifted the pattern, so it is looked for at each offset.
    let is_poison = |run: &[u8]| {
        run[..4] == run[4..] && run.windows(4).any(|four| patterns.iter().any(|it| it == four))
    };
    for window in windows(region.range.clone()) {
        let bytes = store.read(region.buffer, window.clone())?;
        let runs = window.zip(bytes.windows(8).step_by(size)).filter(|(_, run)| is_poison(run));
        for (first, _) in runs {
            let bits = found.entry(region.buffer).or_default();
            (first..first + 8 / size).for_each(|index| ElementSet::set(bits, index));
        }
    }
    Ok(())
}
