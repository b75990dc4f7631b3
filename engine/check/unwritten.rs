//! Finds the elements that nothing wrote, and asks for more runs where one run cannot tell.

use std::sync::Mutex;

use super::candidates::{self, ByBuffer, Observer, UnwrittenCandidates};
use super::poison::{Poison, hides_poison, values_under};
use super::{Result, Store, windows};
use crate::diagnostic::{Code, Diagnostic};
use crate::expr::ElementSet;
use crate::os::lock;
use crate::scenario::{Buffer, Region, Scenario};

pub struct Unwritten<'a> {
    buffers: &'a [Buffer],
    pub(super) poison: Poison,
    /// The *candidates* from the case's previous run: the 8-bit and 16-bit integers that have held
    /// the fill of unwritten memory in every run so far. Each run uses a different fill.
    earlier: &'a UnwrittenCandidates,
    /// The candidates for the next run. `Some`, even if empty, means that another run is needed.
    unconfirmed: Mutex<Option<UnwrittenCandidates>>,
}

impl<'a> Unwritten<'a> {
    pub(super) fn new(scenario: &'a Scenario, earlier: &'a UnwrittenCandidates) -> Self {
        let (buffers, poison) = (&scenario.buffers[..], Poison::new(scenario));
        Self { buffers, poison, earlier, unconfirmed: Mutex::default() }
    }

    pub(super) fn ask_for_another_run(&self) {
        lock(&self.unconfirmed).get_or_insert_default();
    }

    /// Takes the candidates found since the last call. `Some` means that another run is needed.
    pub fn take_unconfirmed(&self) -> Option<UnwrittenCandidates> {
        lock(&self.unconfirmed).take()
    }

    /// The 8-bit and 16-bit integers in `regions` that are now known to be unwritten. Those that
    /// are still only candidates are kept for the next run.
    pub(super) fn among(
        &self,
        observer: Observer,
        regions: &[Region],
        store: &dyn Store,
    ) -> Result<ByBuffer> {
        let (mut known, mut possible) = (ByBuffer::new(), ByBuffer::new());
        for region in regions.iter().filter(|it| hides_poison(self.buffers[it.buffer].element)) {
            let (buffer, poison) =
                (&self.buffers[region.buffer], self.poison.patterns(region.buffer));
            let earlier = self.earlier.get(&observer).and_then(|all| all.get(&region.buffer));
            let values = match buffer.filler.pattern(buffer.element) {
                Some(pattern) => values_under(earlier.map(|_| pattern), buffer.element),
                None => values_under(poison.iter().copied(), buffer.element),
            };
            if values.is_empty() {
                continue;
            }
            let found = if buffer.filler.is_last() { &mut known } else { &mut possible };
            let earlier = earlier.map(|bits| ElementSet(bits));
            candidates::add_holding(found, (region, buffer), &values, earlier, store)?;
            if !poison.is_empty() && possible.contains_key(&region.buffer) {
                candidates::add_poison_runs(&mut known, (region, buffer), poison, store)?;
            }
        }
        if !possible.is_empty() {
            lock(&self.unconfirmed).get_or_insert_default().insert(observer, possible);
        }
        Ok(known)
    }

    /// The error for the first element of `region` that is among the `unwritten`.
    pub(super) fn first_in(&self, region: &Region, unwritten: &ByBuffer) -> Option<Diagnostic> {
        let set = ElementSet(unwritten.get(&region.buffer)?);
        region.range.clone().find(|&index| set.has(index)).map(|at| self.error(region, at))
    }

    /// Refuses to let the `save` step with this index save a region that has an unwritten element.
    pub fn check_saved(&self, action: usize, region: &Region, store: &dyn Store) -> Result<()> {
        let unwritten = self.among(Observer::Save(action), std::slice::from_ref(region), store)?;
        self.first_in(region, &unwritten).map_or(Ok(()), Err)?;
        let poison = self.poison.elements(region.buffer);
        let element = self.buffers[region.buffer].element;
        for window in windows(region.range.clone()).filter(|_| !poison.is_empty()) {
            let bytes = store.read(region.buffer, window.clone())?;
            if let Some(at) = element.each_in(&bytes).position(|bits| poison.contains(&bits)) {
                return Err(self.error(region, window.start + at));
            }
        }
        Ok(())
    }

    fn error(&self, region: &Region, index: usize) -> Diagnostic {
        let label = &self.buffers[region.buffer].label;
        Diagnostic::error(Code::ExpectNeverWritten, format!("`{label}[{index}]` was never written"))
            .at(&region.span)
            .help("have a step write it, give the buffer an `init`, or name only a slice")
    }
}
