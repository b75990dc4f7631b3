//! The calls for 2D copies, which copy rows that are a pitch apart.

use super::{Api, Handle, Route, Status, cuda, hip};
use crate::device::{Address, Rows};

impl Api {
    /// Queues a 2D copy. With no stream, it makes the runtime's synchronous call.
    ///
    /// # Safety
    /// As for [`Api::copy`].
    #[rustfmt::skip]
    pub unsafe fn copy_rows(
        &self, route: Route, to: Address, from: Address, width: usize, rows: Rows,
        stream: Option<Handle>,
    ) -> Status {
        let Rows { count, from_pitch, to_pitch } = rows;
        let (kind, [from_type, to_type]) = (hip_kind(route), cuda_types(route));
        // Each side's memory type tells CUDA whether to use its host or its device address.
        let copy = cuda::CUDA_MEMCPY2D {
            srcMemoryType: from_type, srcHost: from as _, srcDevice: from, srcPitch: from_pitch,
            dstMemoryType: to_type, dstHost: to as _, dstDevice: to, dstPitch: to_pitch,
            srcArray: std::ptr::null_mut(), srcXInBytes: 0, srcY: 0,
            dstArray: std::ptr::null_mut(), dstXInBytes: 0, dstY: 0,
            WidthInBytes: width, Height: count,
        };
        // SAFETY: the caller vouches for host memory, and the runtime checks device memory.
        unsafe {
            match stream {
                None => call!(self,
                    hipMemcpy2D(to as _, to_pitch, from as _, from_pitch, width, count, kind)
                    | cuMemcpy2DUnaligned_v2(&raw const copy)),
                Some(stream) => call!(self,
                    hipMemcpy2DAsync(
                        to as _, to_pitch, from as _, from_pitch, width, count, kind, stream.raw())
                    | cuMemcpy2DAsync_v2(&raw const copy, stream.raw())),
            }
        }
    }
}

pub(super) fn hip_kind(route: Route) -> hip::hipMemcpyKind {
    match route {
        Route::Upload => hip::hipMemcpyHostToDevice,
        Route::Download => hip::hipMemcpyDeviceToHost,
        Route::WithinDevice | Route::Peer { .. } => hip::hipMemcpyDeviceToDevice,
        Route::Inferred => hip::hipMemcpyDefault,
    }
}

/// CUDA's memory types for the source and for the target.
fn cuda_types(route: Route) -> [cuda::CUmemorytype; 2] {
    match route {
        Route::Upload => [cuda::CU_MEMORYTYPE_HOST, cuda::CU_MEMORYTYPE_DEVICE],
        Route::Download => [cuda::CU_MEMORYTYPE_DEVICE, cuda::CU_MEMORYTYPE_HOST],
        Route::WithinDevice => [cuda::CU_MEMORYTYPE_DEVICE; 2],
        Route::Peer { .. } | Route::Inferred => [cuda::CU_MEMORYTYPE_UNIFIED; 2],
    }
}
