//! A `fill` as the calls that a runtime has for it.

use super::buffers::Buffers;
use crate::device::{Address, Device, Error, Transfer, Work};
use crate::scenario::Region;

pub enum FillPart {
    Set { address: Address, pattern: Vec<u8>, count: usize },
    Copy(Transfer),
}

/// They must be done in order.
pub fn fill_parts<D: Device>(buffers: &Buffers<D>, region: &Region, bits: u64) -> Vec<FillPart> {
    let ((place, start), bytes) = buffers.locate(region);
    let size = buffers.get(region.buffer).0.element.size();
    let set = |offset: u64, pattern: &[u8], count| FillPart::Set {
        address: start + offset,
        pattern: pattern.to_vec(),
        count,
    };
    match bits.to_le_bytes()[..size].split_at(size.min(4)) {
        _ if bytes == 0 => Vec::new(),
        (low, high) if high.is_empty() || high == low => vec![set(0, low, bytes / low.len())],
        // No runtime fills with eight bytes, so one element is set and then doubled.
        (low, high) => {
            let doublings = std::iter::successors(Some(size), |done| done.checked_mul(2));
            let copies = doublings.take_while(|&done| done < bytes).map(|done| {
                let (from, to) = ((place, start), (place, start + done as u64));
                FillPart::Copy(Transfer { from, to, bytes: done.min(bytes - done) })
            });
            [set(0, low, 1), set(4, high, 1)].into_iter().chain(copies).collect()
        }
    }
}

impl FillPart {
    /// # Safety
    /// As for [`Device::fill`].
    pub unsafe fn queue<D: Device>(
        &self,
        device: &D,
        stream: Option<&D::Stream>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise covers the whole region, and each part is within it.
        unsafe {
            match self {
                Self::Set { address, pattern, count } => {
                    device.fill(*address, pattern, *count, stream)
                }
                Self::Copy(transfer) => device.copy(transfer, stream),
            }
        }
    }

    pub fn as_work<D: Device>(&self) -> Work<'_, D> {
        match *self {
            Self::Set { address, ref pattern, count } => Work::Fill { address, pattern, count },
            Self::Copy(transfer) => Work::Copy(transfer, None),
        }
    }
}
