//! What goes into a buffer before the steps, and what comes out of it for a check.

use std::ops::Range;

use rayon::prelude::*;

use super::buffers::{Buffers, wait_for_null_stream};
use super::failure;
use crate::check::{Bytes, Reader, pieces, stripes};
use crate::device::{Device, Error, Extent};
use crate::diagnostic::Diagnostic;
use crate::scenario::{Buffer, BufferId, Layout, Values};
use crate::spec::Memory;

/// Structs pass through the host in pieces of about this size.
const PIECE_BYTES: usize = 1 << 24;
/// From this size, poison is not uploaded: the device fills it in.
const FILLED_BYTES: usize = 1 << 20;

fn struct_pieces(elements: Range<usize>, stride: usize) -> impl Iterator<Item = Range<usize>> {
    pieces(elements, (PIECE_BYTES / stride).max(1))
}

/// Whether hipscen gives it its first values.
fn is_set(buffer: &Buffer) -> bool {
    buffer.init.is_some() || buffer.targets.is_some() || buffer.poisoned
}

fn offset_of(member: &Buffer) -> usize {
    if let Layout::Field { offset, .. } = member.layout { offset } else { 0 }
}

impl<D: Device> Buffers<'_, D> {
    /// Gives a new buffer its guards, and its `init` or poison. All that it points to exists.
    pub fn initialise(&self, id: BufferId) -> Result<(), Diagnostic> {
        let (buffer, device) = self.get(id);
        let failed =
            |error| failure(&error, &format!("filling `{}`", buffer.label), Some(&buffer.span));
        self.write_guards(id).map_err(failed)?;
        match buffer.layout {
            Layout::Structs { .. } => self.initialise_structs(id, failed)?,
            _ if is_set(buffer) => self.initialise_scalars(id, failed)?,
            _ => {}
        }
        let (address, stride, len) = (self.start_of(id), buffer.stride(), buffer.len);
        device.name_memory(&Extent { label: &buffer.label, address, stride, len });
        let members = buffer.fields().chain([id]).map(|member| self.get(member).0);
        for member in members.filter(|member| member.fields().next().is_none()) {
            if member.init.is_none() && member.targets.is_none() && buffer.symbol.is_none() {
                let first = address + offset_of(member) as u64;
                device.mark_unwritten(first, member.stride(), stride, len);
            }
        }
        Ok(())
    }

    fn initialise_scalars(
        &self,
        id: BufferId,
        failed: impl Fn(Error) -> Diagnostic + Copy + Sync,
    ) -> Result<(), Diagnostic> {
        let ((buffer, device), all) = (self.get(id), &self.scenario.buffers);
        let first = self.fill_with_poison(id, failed)?;
        let initialise = |stripe: Vec<Range<usize>>| {
            let (mut reader, size) = (Reader::initial(all), buffer.stride());
            stripe.into_iter().try_for_each(|window| {
                let mut chunk = self
                    .staging
                    .take(device, window.len() * size, buffer.bytes())
                    .map_err(failed)?;
                self.first_values(&mut reader, id, window.start, &mut chunk)?;
                self.upload(id, window.start * size, &chunk).map_err(failed)
            })
        };
        let stripes =
            stripes(first..buffer.len, buffer.init.as_ref().and_then(Values::program), true, all);
        // Collected whole, so that the error is always that of the lowest index.
        stripes.into_par_iter().map(initialise).collect::<Vec<_>>().into_iter().collect()
    }

    /// Gives how many elements the device has filled by itself.
    fn fill_with_poison(
        &self,
        id: BufferId,
        failed: impl Fn(Error) -> Diagnostic,
    ) -> Result<usize, Diagnostic> {
        let (buffer, device) = self.get(id);
        if buffer.init.is_some()
            || buffer.targets.is_some()
            || buffer.memory != Memory::Device
            || buffer.bytes() < FILLED_BYTES
        {
            return Ok(0);
        }
        let (mut pattern, words) = ([0; 4], buffer.bytes() / 4);
        Reader::initial(&self.scenario.buffers).start(id, 0, &mut pattern)?;
        // SAFETY: it names only device memory.
        let filled = unsafe { device.fill(self.start_of(id), &pattern, words, None) };
        filled.and_then(|()| wait_for_null_stream(device)).map_err(failed)?;
        Ok(words * 4 / buffer.stride())
    }

    fn initialise_structs(
        &self,
        id: BufferId,
        failed: impl Fn(Error) -> Diagnostic + Copy,
    ) -> Result<(), Diagnostic> {
        let (buffer, stride) = (self.get(id).0, self.get(id).0.stride());
        let fields: Vec<_> = buffer.fields().filter(|&field| is_set(self.get(field).0)).collect();
        let mut reader = Reader::initial(&self.scenario.buffers);
        for piece in struct_pieces(0..buffer.len, stride).filter(|_| !fields.is_empty()) {
            let mut structs = vec![0; piece.len() * stride];
            // A variable's other fields keep the module's values.
            if buffer.symbol.is_some() {
                self.download(id, piece.start * stride, &mut structs).map_err(failed)?;
            }
            for &field in &fields {
                let (offset, size) = (offset_of(self.get(field).0), self.get(field).0.stride());
                let mut values = vec![0; piece.len() * size];
                self.first_values(&mut reader, field, piece.start, &mut values)?;
                for (one, value) in structs.chunks_mut(stride).zip(values.chunks(size)) {
                    one[offset..][..size].copy_from_slice(value);
                }
            }
            self.upload(id, piece.start * stride, &structs).map_err(failed)?;
        }
        Ok(())
    }

    fn first_values(
        &self,
        reader: &mut Reader,
        id: BufferId,
        first: usize,
        out: &mut [u8],
    ) -> Result<(), Diagnostic> {
        let Some(targets) = &self.get(id).0.targets else { return reader.start(id, first, out) };
        for (word, target) in out.as_chunks_mut().0.iter_mut().zip(&targets[first..]) {
            *word = target.as_ref().map_or(0, |region| self.locate(region).0.1).to_le_bytes();
        }
        Ok(())
    }

    pub fn read(&self, id: BufferId, elements: Range<usize>) -> Result<Bytes<'_>, Diagnostic> {
        let (buffer, device) = self.get(id);
        let size = buffer.stride();
        let read = self.staging.take(device, elements.len() * size, buffer.bytes()).and_then(
            |mut chunk| {
                match buffer.layout {
                    Layout::Field { parent, offset } => {
                        self.gather(parent, offset..offset + size, elements, &mut chunk)
                    }
                    _ => self.download(id, elements.start * size, &mut chunk),
                }
                .map(|()| chunk)
            },
        );
        Ok(Box::new(read.map_err(|error| self.unreadable(id, &error))?))
    }

    /// Puts the same `bytes` of each of the parent's `elements` side by side.
    fn gather(
        &self,
        parent: BufferId,
        bytes: Range<usize>,
        elements: Range<usize>,
        out: &mut [u8],
    ) -> Result<(), Error> {
        let (stride, mut values) = (self.get(parent).0.stride(), out.chunks_mut(bytes.len()));
        for piece in struct_pieces(elements, stride) {
            let mut structs = vec![0; piece.len() * stride];
            self.download(parent, piece.start * stride, &mut structs)?;
            for (one, value) in structs.chunks(stride).zip(&mut values) {
                value.copy_from_slice(&one[bytes.clone()]);
            }
        }
        Ok(())
    }
}
