//! Fetches and computes elements a window at a time, so that a large buffer is never held whole.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::path::Path;
use std::rc::Rc;

use rayon::prelude::*;

use super::candidates::ByBuffer;
use super::poison::{self, Poison};
use super::{Result, tile};
use crate::diagnostic::{Code, Diagnostic};
use crate::element::ElementType;
use crate::expr::{ElementSet, Input, Measurement, Program, View};
use crate::scenario::{Buffer, BufferId, Values};

/// The number of elements in a window.
pub const WINDOW: usize = 1 << 19;
/// The most stripes, which are runs of consecutive windows that are processed in parallel. While
/// some wait for copies from the device, the others compute.
const STRIPES: usize = 4;
/// The most windows for an expression that reads a whole buffer: each window repeats any reduction.
const MOST_WINDOWS_OVER_WHOLE_BUFFERS: usize = 16;
/// Fewer elements than this are not worth another thread.
pub(super) const GRAIN: usize = 1 << 14;

pub type Bytes<'a> = Box<dyn Deref<Target = [u8]> + 'a>;

/// Access to the current contents of buffers and files, and to measurements of the run.
pub trait Store: Sync {
    fn read(&self, buffer: BufferId, elements: Range<usize>) -> Result<Bytes<'_>>;

    fn read_file(&self, path: &Path) -> std::io::Result<Vec<u8>>;

    /// The bits of the measurement's value.
    fn read_measurement(&self, measurement: &Measurement) -> Result<u64>;
}

pub fn windows(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    pieces(range, WINDOW)
}

pub fn pieces(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(most).map(move |first| first..range.end.min(first + most))
}

/// Groups the windows of `range` into stripes, which run in parallel with a [`Reader`] each. If
/// `program` needs some buffer whole there is one stripe, since each reader would hold a copy.
pub fn stripes(
    range: Range<usize>,
    program: Option<&Program>,
    is_init: bool,
    buffers: &[Buffer],
) -> Vec<Vec<Range<usize>>> {
    if program.is_some_and(|program| needs_a_whole_buffer(program, is_init, buffers)) {
        let most = WINDOW.max(range.len().div_ceil(MOST_WINDOWS_OVER_WHOLE_BUFFERS));
        return vec![pieces(range, most).collect()];
    }
    let all = Vec::from_iter(windows(range));
    all.chunks(all.len().div_ceil(STRIPES).max(1)).map(<[_]>::to_vec).collect()
}

fn needs_a_whole_buffer(program: &Program, is_init: bool, buffers: &[Buffer]) -> bool {
    program.inputs().iter().any(|input| {
        let init = buffers[input.buffer].init.as_ref().and_then(Values::program);
        !input.aligned
            || (is_init || input.initial)
                && init.is_some_and(|init| needs_a_whole_buffer(init, true, buffers))
    })
}

/// The buffers' contents at the moment of a check, and the means to find their unwritten elements.
#[derive(Clone, Copy)]
pub(super) struct Current<'a> {
    pub store: &'a dyn Store,
    pub poison: &'a Poison,
    pub unwritten: &'a ByBuffer,
}

impl<'a> Current<'a> {
    pub fn unwritten_in(self, buffer: BufferId) -> ElementSet<'a> {
        self.unwritten.get(&buffer).map_or(ElementSet::default(), |bits| ElementSet(bits))
    }
}

/// Computes values, and fetches the buffers that they read. Initial values are not stored for the
/// run: they are computed again when they are needed.
pub struct Reader<'a> {
    pub(super) buffers: &'a [Buffer],
    /// `None` within an `init`, where every buffer has its initial values.
    now: Option<Current<'a>>,
    /// The inputs that are held whole, by buffer and by whether the values are the initial ones.
    whole: HashMap<(BufferId, bool), Rc<Bytes<'a>>>,
}

impl<'a> Reader<'a> {
    pub fn initial(buffers: &'a [Buffer]) -> Self {
        Self { buffers, now: None, whole: HashMap::new() }
    }

    pub(super) fn current(buffers: &'a [Buffer], now: Current<'a>) -> Self {
        Self { now: Some(now), ..Self::initial(buffers) }
    }

    /// Fills `out` from element `first` on: with `init`, or else the pattern of unwritten memory.
    pub fn start(&mut self, id: BufferId, first: usize, out: &mut [u8]) -> Result<()> {
        let Buffer { element, init, .. } = &self.buffers[id];
        let Some(init) = init else {
            let mut pattern = poison::pattern_of(id, &self.buffers[id]);
            pattern.rotate_left(first * element.size() % 4);
            tile(out, &pattern);
            return Ok(());
        };
        let now = self.now.take();
        let made = self.generate(init, *element, first, out);
        self.now = now;
        made
    }

    pub(super) fn generate(
        &mut self,
        values: &Values,
        element: ElementType,
        first: usize,
        out: &mut [u8],
    ) -> Result<()> {
        let size = element.size();
        match values {
            Values::Constant(bits) => tile(out, &bits.to_le_bytes()[..size]),
            Values::Listed { first: start, bytes } => {
                out.copy_from_slice(&bytes[(first - start) * size..][..out.len()]);
            }
            Values::Random(random) => {
                out.par_chunks_mut(size).enumerate().with_min_len(GRAIN).for_each(|(at, out)| {
                    out.copy_from_slice(&random.at(first + at).to_le_bytes()[..size]);
                });
            }
            Values::Computed(program) => {
                let window = first..first + out.len() / size;
                self.with_views(program, window, |views| program.run(first, out, views))??;
            }
        }
        Ok(())
    }

    /// Calls `run` with views of all that `program` reads for the elements in `window`.
    pub(super) fn with_views<T>(
        &mut self,
        program: &Program,
        window: Range<usize>,
        run: impl FnOnce(&[View]) -> T,
    ) -> Result<T> {
        let held = program.inputs().iter().map(|input| self.fetch(input, &window));
        let held: Vec<_> = held.collect::<Result<_, _>>()?;
        let views = held.iter().zip(program.inputs()).map(|((first, bytes), input)| {
            let view = View { first: *first, bytes, ..View::default() };
            self.now.filter(|_| !input.initial).map_or(view, |now| View {
                poison: now.poison.elements(input.buffer),
                unwritten: now.unwritten_in(input.buffer),
                ..view
            })
        });
        let mut readings = Vec::new();
        if let Some(Current { store, .. }) = self.now {
            for measurement in program.measurements() {
                readings.extend(store.read_measurement(measurement)?.to_le_bytes());
            }
        }
        let measurements = View { bytes: &readings, ..View::default() };
        Ok(run(&views.chain([measurements]).collect::<Vec<_>>()))
    }

    fn fetch(&mut self, input: &Input, window: &Range<usize>) -> Result<(usize, Rc<Bytes<'a>>)> {
        let len = self.buffers[input.buffer].len;
        let key = (input.buffer, input.initial || self.now.is_none());
        if let Some(bytes) = self.whole.get(&key) {
            return Ok((0, Rc::clone(bytes)));
        }
        let range = if input.aligned { window.start.min(len)..window.end.min(len) } else { 0..len };
        let bytes = Rc::new(match self.now.filter(|_| !input.initial) {
            Some(now) => now.store.read(input.buffer, range.clone())?,
            None => Box::new(self.initial_values(input.buffer, range.clone())?),
        });
        if range == (0..len) {
            self.whole.insert(key, Rc::clone(&bytes));
        }
        Ok((range.start, bytes))
    }

    fn initial_values(&mut self, id: BufferId, range: Range<usize>) -> Result<Vec<u8>> {
        let Buffer { label, element, span, .. } = &self.buffers[id];
        let size = element.size();
        let mut bytes = bytemuck::try_zeroed_vec(range.len() * size).map_err(|()| {
            let message = format!("the host has no room for all the initial values of `{label}`");
            let help = "read them only at `[i]`, which takes a window at a time";
            Diagnostic::error(Code::RunSystem, message).at(span).help(help)
        })?;
        for (window, out) in windows(range).zip(bytes.chunks_mut(WINDOW * size)) {
            self.start(id, window.start, out)?;
        }
        Ok(bytes)
    }
}
