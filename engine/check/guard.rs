//! Guard bytes on both sides of a buffer, which reveal a small overrun on any backend.

use crate::diagnostic::{Code, Diagnostic, counted};
use crate::element::ElementType;
use crate::scenario::{Buffer, BufferId, Filler, mix};

/// A guard's size. It is a multiple of every runtime's alignment, so the buffer stays aligned.
pub const GUARD_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

pub struct Guard {
    side: Side,
    pub bytes: Vec<u8>,
}

impl Guard {
    /// A guard holds floats between 1 and 2, so that `+= 1` changes it. Each buffer and side has
    /// its own values, so that copying one guard over another shows too. In a rerun that puts
    /// another `filler` in unwritten memory, the guard holds that instead, so a result that was
    /// read from the guard changes.
    pub fn new(buffer: BufferId, element: ElementType, side: Side, filler: Filler) -> Self {
        if let Some(pattern) = filler.pattern(element) {
            return Self { side, bytes: pattern.repeat(GUARD_BYTES / pattern.len()) };
        }
        let has_room = element.float_format().is_some_and(|format| format.fraction_bits >= 7);
        let float = if has_room { element } else { ElementType::F32 };
        let ordinal = 2 * buffer as u64 + side as u64;
        let one = float.float_near(1.0);
        let fraction = float.float_near(2.0) - one - 1;
        let values = (0..(GUARD_BYTES / float.size()) as u64).map(|position| {
            // The low seven bits differ between guards at each position, and are never 0.
            let scattered = mix(ordinal << 16 | position) & fraction & !0x7f;
            one | scattered | (2 + (ordinal + position) % 125)
        });
        let bytes = values.flat_map(|bits| bits.to_le_bytes().into_iter().take(float.size()));
        Self { side, bytes: bytes.collect() }
    }

    /// The error for an overrun, if the bytes `found` differ from this guard.
    pub fn check(&self, buffer: &Buffer, found: &[u8]) -> Option<Diagnostic> {
        let Buffer { label, len, span, .. } = buffer;
        let (place, start) = match self.side {
            Side::Before => ("before its start", -(GUARD_BYTES as i128)),
            Side::After => ("past its end", buffer.bytes() as i128),
        };
        let mut changed: Vec<i128> = (start..)
            .zip(self.bytes.iter().zip(found))
            .filter(|(_, (was, is))| was != is)
            .map(|(offset, _)| offset.div_euclid(buffer.stride() as i128))
            .collect();
        changed.dedup();
        let (first, last) = (changed.first()?, changed.last()?);
        let indices =
            if first == last { format!("[{first}]") } else { format!("[{first}] to [{last}]") };
        let count = counted(changed.len(), "element");
        let message =
            format!("`{label}` was written {place}: {count} of its guard changed, at {indices}");
        let help = format!("check the kernel's bounds against the buffer's length, {len}");
        Some(Diagnostic::error(Code::ExpectOverrun, message).at(span).help(help))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guards_are_floats_near_one_and_differ_at_every_element() {
        for element in ElementType::ALL.iter().copied().filter(|it| it.is_float()) {
            let guards =
                [(0, Side::Before), (0, Side::After), (1, Side::After)].map(|(id, side)| {
                    let guard = Guard::new(id, element, side, Filler::Poison);
                    Vec::from_iter(element.each_in(&guard.bytes).map(|bits| element.to_f64(bits)))
                });
            assert!(guards.iter().flatten().all(|value| (1.0..2.0).contains(value)));
            for (one, other) in [(0, 1), (1, 2), (0, 2)] {
                assert!(guards[one].iter().zip(&guards[other]).all(|(a, b)| a != b));
            }
        }
    }
}
