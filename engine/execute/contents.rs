//! Gives a buffer its initial values, or else poison (a pattern that shows an element to be
//! unwritten), and reads its elements back for checks.

use std::ops::Range;

use rayon::prelude::*;

use super::buffers::wait_for_null_stream;
use super::staging::Chunk;
use super::{Buffers, Fallible};
use crate::check::{Reader, pieces, stripes};
use crate::device::{Device, Error, Extent};
use crate::scenario::{Buffer, BufferId, Layout, Values};
use crate::spec::Memory;

/// Arrays of structs pass through the host in pieces of about this size.
const PIECE_BYTES: usize = 1 << 24;
/// From this size on, the device fills a buffer with poison, which is quicker than an upload.
const DEVICE_FILL_BYTES: usize = 1 << 20;

fn struct_pieces(elements: Range<usize>, stride: usize) -> impl Iterator<Item = Range<usize>> {
    pieces(elements, (PIECE_BYTES / stride).max(1))
}

/// Whether the spec gives the buffer initial values, which may be pointers to other buffers.
fn has_values(buffer: &Buffer) -> bool {
    buffer.init.is_some() || buffer.targets.is_some()
}

fn offset_in_struct(member: &Buffer) -> usize {
    if let Layout::Field { offset, .. } = member.layout { offset } else { 0 }
}

/// Writes a new buffer's guard bytes, and its `init` or poison. Buffers it points to must exist.
pub fn initialise(buffers: &Buffers<impl Device>, id: BufferId) -> Fallible {
    let (buffer, device) = buffers.get(id);
    buffers.write_guards(id).map_err(|error| buffers.failure(id, "filling", &error))?;
    match buffer.layout {
        Layout::Structs { .. } => initialise_structs(buffers, id)?,
        _ if has_values(buffer) || buffer.poisoned => initialise_scalars(buffers, id)?,
        _ => {}
    }
    // A sanitizer needs the buffer's bounds, and which of its bytes hold no value yet.
    let (address, stride, len) = (buffers.start_of(id), buffer.stride(), buffer.len);
    device.name_memory(&Extent { label: &buffer.label, address, stride, len });
    for member in buffer.fields().chain([id]).map(|member| buffers.get(member).0) {
        if member.fields().next().is_none() && !has_values(member) && buffer.symbol.is_none() {
            let first = address + offset_in_struct(member) as u64;
            device.mark_unwritten(first, member.stride(), stride, len);
        }
    }
    Ok(())
}

fn initialise_scalars(buffers: &Buffers<impl Device>, id: BufferId) -> Fallible {
    let ((buffer, device), all) = (buffers.get(id), &buffers.scenario.buffers);
    let failed = |error| buffers.failure(id, "filling", &error);
    let (mut filled, bytes, size) = (0, buffer.bytes(), buffer.stride());
    if !has_values(buffer) && buffer.memory == Memory::Device && bytes >= DEVICE_FILL_BYTES {
        let (mut poison, words) = ([0; 4], bytes / 4);
        Reader::initial(all).start(id, 0, &mut poison)?;
        // SAFETY: the fill is within the buffer, which is device memory, so no host memory is used.
        let queued = unsafe { device.fill(buffers.start_of(id), &poison, words, None) };
        queued.and_then(|()| wait_for_null_stream(device)).map_err(failed)?;
        filled = words * 4 / size;
    }
    let upload = |stripe: Vec<Range<usize>>| {
        let mut reader = Reader::initial(all);
        stripe.into_iter().try_for_each(|window| {
            let mut chunk =
                buffers.staging.take(device, window.len() * size, bytes).map_err(failed)?;
            initial_values(buffers, &mut reader, id, window.start, &mut chunk)?;
            buffers.upload(id, window.start * size, &chunk).map_err(failed)
        })
    };
    let program = buffer.init.as_ref().and_then(Values::program);
    let stripes = stripes(filled..buffer.len, program, true, all);
    // All results are collected first, so that the error is always that of the lowest index.
    stripes.into_par_iter().map(upload).collect::<Vec<_>>().into_iter().collect()
}

fn initialise_structs(buffers: &Buffers<impl Device>, id: BufferId) -> Fallible {
    let (all, failed) = (&buffers.scenario.buffers, |error| buffers.failure(id, "filling", &error));
    let (buffer, stride, mut reader) = (&all[id], all[id].stride(), Reader::initial(all));
    let is_written = |&field: &BufferId| has_values(&all[field]) || all[field].poisoned;
    let fields = Vec::from_iter(buffer.fields().filter(is_written));
    for piece in struct_pieces(0..buffer.len, stride).filter(|_| !fields.is_empty()) {
        let mut structs = vec![0; piece.len() * stride];
        // In a module's variable, the other fields keep the values that the module gave them.
        if buffer.symbol.is_some() {
            buffers.download(id, piece.start * stride, &mut structs).map_err(failed)?;
        }
        for &field in &fields {
            let (offset, size) = (offset_in_struct(&all[field]), all[field].stride());
            let mut values = vec![0; piece.len() * size];
            initial_values(buffers, &mut reader, field, piece.start, &mut values)?;
            for (one, value) in structs.chunks_mut(stride).zip(values.chunks(size)) {
                one[offset..][..size].copy_from_slice(value);
            }
        }
        buffers.upload(id, piece.start * stride, &structs).map_err(failed)?;
    }
    Ok(())
}

/// Fills `out` with the initial bytes of a buffer's elements, from the index `first` on.
fn initial_values(
    buffers: &Buffers<impl Device>,
    reader: &mut Reader,
    id: BufferId,
    first: usize,
    out: &mut [u8],
) -> Fallible {
    let Some(targets) = &buffers.get(id).0.targets else { return reader.start(id, first, out) };
    for (word, target) in out.as_chunks_mut().0.iter_mut().zip(&targets[first..]) {
        *word = target.as_ref().map_or(0, |region| buffers.address_of(region)).to_le_bytes();
    }
    Ok(())
}

/// Downloads elements of a buffer. Those of a struct's field are gathered side by side.
pub fn read<'a>(
    buffers: &'a Buffers<impl Device>,
    id: BufferId,
    elements: Range<usize>,
) -> Result<Chunk<'a>, Error> {
    let (buffer, device) = buffers.get(id);
    let size = buffer.stride();
    let mut chunk = buffers.staging.take(device, elements.len() * size, buffer.bytes())?;
    let Layout::Field { parent, offset } = buffer.layout else {
        return buffers.download(id, elements.start * size, &mut chunk).map(|()| chunk);
    };
    let (stride, mut values) = (buffers.get(parent).0.stride(), chunk.chunks_mut(size));
    for piece in struct_pieces(elements, stride) {
        let mut structs = vec![0; piece.len() * stride];
        buffers.download(parent, piece.start * stride, &mut structs)?;
        for (one, value) in structs.chunks(stride).zip(&mut values) {
            value.copy_from_slice(&one[offset..][..size]);
        }
    }
    Ok(chunk)
}
