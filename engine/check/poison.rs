//! Poison: the pattern that fills a buffer without `init`, and shows that nothing wrote an element.

use std::collections::{BTreeSet, HashMap};

use crate::element::{ElementType, word};
use crate::scenario::{Buffer, BufferId, Filler, Scenario, Store, mix};

/// How many poison patterns each float type has. Buffers may share one: each NaN fails any check.
const FLOAT_PATTERNS: usize = 16;

/// The four bytes that repeat through the unwritten buffer: its poison, or a rerun's other filler.
pub fn pattern_of(id: BufferId, buffer: &Buffer) -> [u8; 4] {
    buffer.filler.pattern(buffer.element).unwrap_or_else(|| pattern(id, buffer.element))
}

fn pattern(buffer: BufferId, element: ElementType) -> [u8; 4] {
    if let Some(format) = element.float_format() {
        let variant = (buffer % FLOAT_PATTERNS) as u32;
        return (format.poison + variant * format.poison_step).to_le_bytes();
    }
    // The four bytes differ, so that no constant fill of a narrow type matches the pattern. None
    // is 0 or 1, so none is a valid `bool`.
    let [_, b, c, d, ..] = mix(buffer as u64 + 1).to_le_bytes();
    [0x90 + (buffer % 0x60) as u8, 0x10 | b & 0xf, 0x20 + c % 0x40, 0x60 + d % 0x2f]
}

/// The poison that may be found in each buffer: its own, and any that came from other buffers.
pub struct Poison {
    patterns: Vec<BTreeSet<[u8; 4]>>,
    elements: Vec<Vec<u64>>,
}

impl Poison {
    pub fn new(scenario: &Scenario) -> Self {
        let buffers = &scenario.buffers;
        let own = |id: BufferId| {
            let buffer = &buffers[id];
            // A rerun's fillers (zeros, low and high values) cannot be told from results.
            let is_poison = buffer.starts_unwritten() && buffer.filler == Filler::Poison;
            is_poison.then(|| pattern(id, buffer.element))
        };
        let mut patterns: Vec<BTreeSet<_>> =
            (0..buffers.len()).map(|id| own(id).into_iter().collect()).collect();
        // Arithmetic keeps a NaN's payload, so poison can spread between buffers of one float type.
        let mut by_type: HashMap<ElementType, BTreeSet<_>> = HashMap::new();
        for (id, buffer) in buffers.iter().enumerate().filter(|(_, b)| b.element.is_float()) {
            by_type.entry(buffer.element).or_default().extend(own(id));
        }
        for (patterns, buffer) in patterns.iter_mut().zip(buffers) {
            patterns.extend(by_type.get(&buffer.element).into_iter().flatten());
        }
        for action in &scenario.actions {
            if let Some(Store { from: Some(from), to, .. }) = action.op.store() {
                let members = |id: BufferId| buffers[id].fields().chain([id]);
                for (from, to) in members(from.buffer).zip(members(to.buffer)) {
                    let copied = patterns[from].clone();
                    patterns[to].extend(copied);
                }
            }
        }
        let elements = (patterns.iter().zip(buffers))
            .map(|(patterns, buffer)| match hides_poison(buffer.element) {
                true => Vec::new(),
                false => values_under(patterns.iter().copied(), buffer.element),
            })
            .collect();
        Self { patterns, elements }
    }

    pub fn patterns(&self, buffer: BufferId) -> &BTreeSet<[u8; 4]> {
        &self.patterns[buffer]
    }

    /// The values that show an element of the buffer to be unwritten. An integer of 8 or 16 bits
    /// has none, since each of its values is a likely result.
    pub fn elements(&self, buffer: BufferId) -> &[u64] {
        &self.elements[buffer]
    }

    /// Whether the element at `index` has a value that poison would give it.
    pub fn is_at(&self, buffer: BufferId, element: ElementType, index: usize, bits: u64) -> bool {
        let size = element.size();
        let at = |pattern: &[u8; 4]| word(&pattern.repeat(2)[index * size % 4..][..size]);
        self.elements[buffer].contains(&bits)
            || self.patterns[buffer].iter().any(|pattern| at(pattern) == bits)
    }
}

/// Whether the type has so few values that poison cannot be told from a result in one run.
pub fn hides_poison(element: ElementType) -> bool {
    element.size() < 4 && element.is_integer()
}

/// The values that an element can have in a buffer that is filled with any of the patterns.
pub fn values_under(patterns: impl IntoIterator<Item = [u8; 4]>, element: ElementType) -> Vec<u64> {
    let of_pattern = |pattern: [u8; 4]| Vec::from_iter(element.each_in(&pattern.repeat(2)));
    Vec::from_iter(BTreeSet::from_iter(patterns.into_iter().flat_map(of_pattern)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float_poison_is_a_nan_and_integer_poison_has_four_different_bytes() {
        for buffer in 0..1000 {
            for element in ElementType::ALL.iter().copied().filter(|it| it.is_float()) {
                let bits = word(&pattern(buffer, element).repeat(2)[..element.size()]);
                assert!(element.to_f64(bits).is_nan(), "{element}");
            }
            let bytes = BTreeSet::from(pattern(buffer, ElementType::U8));
            assert!(bytes.len() == 4 && bytes.iter().all(|&byte| byte > 1));
        }
    }
}
