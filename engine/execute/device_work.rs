//! Turns a launch, copy or fill into addresses and bytes, for a stream, a graph or the host.

use petgraph::graph::NodeIndex;

use super::buffers::transfer_now;
use super::{Buffers, Resources};
use crate::check::{pieces, tile};
use crate::device::{self, Address, Device, Error, Launch, Transfer, Work};
use crate::plan::Argument;
use crate::scenario::{self, Region, Rows};

/// The host fills this much at a time, which is a whole number of elements of any type.
const HOST_FILL_BYTES: usize = 1 << 16;

/// One call of the runtime that writes memory.
pub enum MemoryCall {
    Fill { address: Address, pattern: Vec<u8>, count: usize },
    Copy(Transfer, Option<device::Rows>),
}

impl MemoryCall {
    /// Queues the fill or copy on the stream `on`, or with `None` makes the synchronous call.
    ///
    /// # Safety
    /// As for [`Device::copy`], of the regions that this call was made from.
    pub unsafe fn queue<D: Device>(&self, device: &D, on: Option<&D::Stream>) -> Result<(), Error> {
        // SAFETY: the caller vouches for the regions, and the call stays within them.
        unsafe {
            match self {
                Self::Fill { address, pattern, count } => {
                    device.fill(*address, pattern, *count, on)
                }
                Self::Copy(transfer, None) => device.copy(transfer, on),
                Self::Copy(transfer, Some(rows)) => device.copy_rows(transfer, *rows, on),
            }
        }
    }

    pub fn as_graph_node<D: Device>(&self) -> Work<'_, D> {
        match *self {
            Self::Fill { address, ref pattern, count } => Work::Fill { address, pattern, count },
            Self::Copy(transfer, rows) => Work::Copy(transfer, rows),
        }
    }
}

/// A launch step's kernel arguments as 64-bit words, with the buffers' present addresses.
pub fn arguments(resources: &Resources<impl Device>, node: NodeIndex) -> Vec<u64> {
    let word = |argument: &Argument| match argument {
        Argument::Word(word) => *word,
        Argument::Address { region, .. } => resources.buffers.address_of(region),
    };
    resources.plan.graph[node].arguments.iter().map(word).collect()
}

pub fn launch<'a>(node: NodeIndex, launch: &scenario::Launch, arguments: &'a [u64]) -> Launch<'a> {
    let scenario::Launch { grid, block, shared_bytes, cooperative, .. } = *launch;
    Launch { grid, block, shared_bytes, cooperative, arguments, tag: node.index() }
}

/// The call for a `copy` step from one of `ends` to the other, or `None` if it moves nothing.
pub fn copy(
    buffers: &Buffers<impl Device>,
    ends: [&Region; 2],
    rows: Option<Rows>,
) -> Option<MemoryCall> {
    let size = buffers.get(ends[0].buffer).0.stride();
    let [(from, total), (to, _)] = ends.map(|region| buffers.locate(region));
    let bytes = rows.map_or(total, |rows| rows.width.saturating_mul(size));
    let rows = rows.map(|Rows { count, from_pitch, to_pitch, .. }| device::Rows {
        count,
        from_pitch: from_pitch.saturating_mul(size),
        to_pitch: to_pitch.saturating_mul(size),
    });
    (total > 0).then_some(MemoryCall::Copy(Transfer { from, to, bytes }, rows))
}

/// The calls for a `fill` step, which must be made in order.
pub fn fill(buffers: &Buffers<impl Device>, region: &Region, bits: u64) -> Vec<MemoryCall> {
    let ((place, start), bytes) = buffers.locate(region);
    let size = buffers.get(region.buffer).0.element.size();
    let set =
        |address, bits: &[u8], count| MemoryCall::Fill { address, pattern: bits.into(), count };
    match bits.to_le_bytes()[..size].split_at(size.min(4)) {
        _ if bytes == 0 => Vec::new(),
        (low, high) if high.is_empty() || high == low => vec![set(start, low, bytes / low.len())],
        // No runtime fills with eight bytes, so one element is set, and copies keep doubling it.
        (low, high) => {
            let doublings = std::iter::successors(Some(size), |done| done.checked_mul(2));
            let copies = doublings.take_while(|&done| done < bytes).map(|done| {
                let (from, to) = ((place, start), (place, start + done as u64));
                MemoryCall::Copy(Transfer { from, to, bytes: done.min(bytes - done) }, None)
            });
            [set(start, low, 1), set(start + 4, high, 1)].into_iter().chain(copies).collect()
        }
    }
}

/// # Safety
/// Both regions are in live host buffers, which no other thread of the host is using.
pub unsafe fn copy_on_host<D: Device>(
    device: &D,
    buffers: &Buffers<D>,
    ends: [&Region; 2],
    rows: Option<Rows>,
) -> Result<(), Error> {
    let Some(MemoryCall::Copy(first, rows)) = copy(buffers, ends, rows) else { return Ok(()) };
    let rows = rows.unwrap_or(device::Rows { count: 1, from_pitch: 0, to_pitch: 0 });
    (0..rows.count).try_for_each(|row| {
        let from = (first.from.0, first.from.1 + (row * rows.from_pitch) as u64);
        let to = (first.to.0, first.to.1 + (row * rows.to_pitch) as u64);
        // SAFETY: the caller vouches for the regions, and the planner keeps each row within them.
        unsafe { transfer_now(device, &Transfer { from, to, ..first }) }
    })
}

/// # Safety
/// The region is in a live host buffer, which no other thread of the host is using.
pub unsafe fn fill_on_host<D: Device>(device: &D, buffers: &Buffers<D>, at: &Region, bits: u64) {
    let ((_, address), bytes) = buffers.locate(at);
    let mut piece = vec![0; bytes.min(HOST_FILL_BYTES)];
    tile(&mut piece, &bits.to_le_bytes()[..buffers.get(at.buffer).0.element.size()]);
    for part in pieces(0..bytes, HOST_FILL_BYTES) {
        let to = (address as usize + part.start) as *mut u8;
        // SAFETY: the part is within the caller's region, and no longer than `piece`, which is
        // separate memory. No reference to the region is made, since a kernel may be polling it.
        unsafe { std::ptr::copy_nonoverlapping(piece.as_ptr(), to, part.len()) };
    }
    device.mark_written(address, bytes);
}
