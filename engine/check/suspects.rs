//! Elements of 8 and 16 bits that may never have been written.
//!
//! Each value of so narrow an integer is a likely result, so one run cannot tell poison from data.
//! An element is a suspect while it has held the filler in every run so far. One that has done so
//! in all of them was never written.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Store, windows};
use crate::diagnostic::Diagnostic;
use crate::expr::Marked;
use crate::plan::{Buffer, BufferId, Region};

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
