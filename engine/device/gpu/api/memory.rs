//! The calls that allocate, free, copy, prefetch and fill memory.

use std::ffi::{c_int, c_uint};

use super::{Api, Context, Handle, Status, cuda, hip};
use crate::device::{Address, Error, MemoryKind};

/// The direction of a copy, which has device or managed memory on at least one side.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    Upload,
    Download,
    WithinDevice,
    Peer {
        from: Context,
        to: Context,
    },
    /// The runtime infers the direction from the addresses, as it must for managed memory.
    Inferred,
}

/// A value that a fill repeats.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Byte(u8),
    Half(u16),
    Word(u32),
}

impl TryFrom<&[u8]> for Pattern {
    type Error = Error;

    fn try_from(bytes: &[u8]) -> Result<Self, Error> {
        match *bytes {
            [a] => Ok(Self::Byte(a)),
            [a, b] => Ok(Self::Half(u16::from_ne_bytes([a, b]))),
            [a, b, c, d] => Ok(Self::Word(u32::from_ne_bytes([a, b, c, d]))),
            _ => Err(Error::invalid("a fill's pattern is not of 1, 2 or 4 bytes")),
        }
    }
}

impl Api {
    /// Allocates memory. The caller must refuse non-coherent pinned memory on CUDA, which has none.
    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> Status<Address> {
        const HIP_PINNED: u32 = hip::hipHostMallocPortable | hip::hipHostMallocMapped;
        const CUDA_PINNED: u32 = cuda::CU_MEMHOSTALLOC_PORTABLE | cuda::CU_MEMHOSTALLOC_DEVICEMAP;
        let mut address: Address = 0;
        let out = &raw mut address;
        // SAFETY: each call stores one address, through a pointer to a local.
        unsafe {
            match kind {
                MemoryKind::Device => call!(self, hipMalloc | cuMemAlloc_v2(out.cast(), bytes)),
                MemoryKind::Pinned { coherent } => call!(
                    self,
                    hipHostMalloc(out.cast(), bytes, HIP_PINNED | hip_coherence(coherent))
                        | cuMemHostAlloc(out.cast(), bytes, CUDA_PINNED)
                ),
                MemoryKind::Managed => call!(
                    self,
                    hipMallocManaged(out.cast(), bytes, hip::hipMemAttachGlobal)
                        | cuMemAllocManaged(out.cast(), bytes, cuda::CU_MEM_ATTACH_GLOBAL)
                ),
            }
        }?;
        Ok(address)
    }

    /// # Safety
    /// The host holds no reference into the allocation.
    pub unsafe fn free(&self, kind: MemoryKind, address: Address) -> Status {
        // SAFETY: the runtime refuses an address that it did not allocate.
        unsafe {
            match kind {
                MemoryKind::Device | MemoryKind::Managed => {
                    call!(self, hipFree | cuMemFree_v2(address as _))
                }
                MemoryKind::Pinned { .. } => call!(self, hipHostFree | cuMemFreeHost(address as _)),
            }
        }
    }

    /// Queues a copy. With no stream, it makes the runtime's synchronous call.
    ///
    /// # Safety
    /// The stream is live. The host neither frees nor touches the host memory until the copy ends.
    #[rustfmt::skip]
    pub unsafe fn copy(
        &self, route: Route, to: Address, from: Address, bytes: usize, stream: Option<Handle>,
    ) -> Status {
        // SAFETY: the caller vouches for host memory, and the runtime checks device memory.
        unsafe {
            match (route, stream) {
                (Route::Upload, None) => call!(self,
                    hipMemcpyHtoD | cuMemcpyHtoD_v2(to as _, from as _, bytes)),
                (Route::Download, None) => call!(self,
                    hipMemcpyDtoH | cuMemcpyDtoH_v2(to as _, from as _, bytes)),
                (Route::WithinDevice, None) => call!(self,
                    hipMemcpyDtoD | cuMemcpyDtoD_v2(to as _, from as _, bytes)),
                (Route::Inferred, None) => call!(self,
                    hipMemcpy(to as _, from as _, bytes, hip::hipMemcpyDefault)
                    | cuMemcpy(to, from, bytes)),
                (Route::Peer { from: source, to: target }, None) => call!(self,
                    hipMemcpyPeer(to as _, target.ordinal, from as _, source.ordinal, bytes)
                    | cuMemcpyPeer(to, target.handle.raw(), from, source.handle.raw(), bytes)),
                (Route::Upload, Some(stream)) => call!(self,
                    hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(to as _, from as _, bytes, stream.raw())),
                (Route::Download, Some(stream)) => call!(self,
                    hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(to as _, from as _, bytes, stream.raw())),
                (Route::WithinDevice, Some(stream)) => call!(self,
                    hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(to as _, from as _, bytes, stream.raw())),
                (Route::Inferred, Some(stream)) => call!(self,
                    hipMemcpyAsync(to as _, from as _, bytes, hip::hipMemcpyDefault, stream.raw())
                    | cuMemcpyAsync(to, from, bytes, stream.raw())),
                (Route::Peer { from: source, to: target }, Some(stream)) => call!(self,
                    hipMemcpyPeerAsync(
                        to as _, target.ordinal, from as _, source.ordinal, bytes, stream.raw())
                    | cuMemcpyPeerAsync(
                        to, target.handle.raw(), from, source.handle.raw(), bytes, stream.raw())),
            }
        }
    }

    /// Moves managed memory to the device with this ordinal, or else to the host.
    ///
    /// # Safety
    /// The stream is live.
    pub unsafe fn prefetch(
        &self,
        address: Address,
        bytes: usize,
        to: Option<c_int>,
        stream: Handle,
    ) -> Status {
        let (on_hip, on_cuda) = (to.unwrap_or(hip::HOST_DEVICE), to.unwrap_or(cuda::HOST_DEVICE));
        // SAFETY: the caller vouches for the stream, and no byte changes.
        unsafe {
            call!(
                self,
                hipMemPrefetchAsync(address as _, bytes, on_hip, stream.raw())
                    | cuMemPrefetchAsync(address, bytes, on_cuda, stream.raw())
            )
        }
    }

    /// Queues a fill. With no stream, it makes the runtime's synchronous call.
    ///
    /// # Safety
    /// As for [`Api::copy`].
    #[rustfmt::skip]
    pub unsafe fn fill(
        &self, to: Address, pattern: Pattern, count: usize, stream: Option<Handle>,
    ) -> Status {
        // SAFETY: the caller vouches for host memory, and the runtime checks device memory.
        unsafe {
            match (pattern, stream) {
                (Pattern::Byte(value), None) => call!(self,
                    hipMemsetD8 | cuMemsetD8_v2(to as _, value, count)),
                (Pattern::Half(value), None) => call!(self,
                    hipMemsetD16 | cuMemsetD16_v2(to as _, value, count)),
                (Pattern::Word(value), None) => call!(self,
                    hipMemsetD32 | cuMemsetD32_v2(to as _, value as _, count)),
                (Pattern::Byte(value), Some(stream)) => call!(self,
                    hipMemsetD8Async | cuMemsetD8Async(to as _, value, count, stream.raw())),
                (Pattern::Half(value), Some(stream)) => call!(self,
                    hipMemsetD16Async | cuMemsetD16Async(to as _, value, count, stream.raw())),
                (Pattern::Word(value), Some(stream)) => call!(self,
                    hipMemsetD32Async | cuMemsetD32Async(to as _, value as _, count, stream.raw())),
            }
        }
    }
}

fn hip_coherence(coherent: Option<bool>) -> c_uint {
    match coherent {
        None => 0,
        Some(true) => hip::hipHostMallocCoherent,
        Some(false) => hip::hipHostMallocNonCoherent,
    }
}
