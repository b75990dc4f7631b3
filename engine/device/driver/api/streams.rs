//! Streams and events.

use super::{Api, Handle, Status, cuda, hip};

impl Handle {
    pub const NULL_STREAM: Self = Self::NULL;
    /// `hipStreamPerThread` and `CU_STREAM_PER_THREAD`: casts, which bindgen cannot translate.
    pub const PER_THREAD_STREAM: Self = Self(std::ptr::without_provenance_mut(2));
}

impl Api {
    pub fn create_stream(&self) -> Status<Handle> {
        // SAFETY: it stores one handle.
        Handle::from_call(|out| unsafe {
            call!(
                self,
                hipStreamCreateWithFlags(out.cast(), hip::hipStreamNonBlocking)
                    | cuStreamCreate(out.cast(), cuda::CU_STREAM_NON_BLOCKING)
            )
        })
    }

    /// # Safety
    /// The stream is live, and is not used again.
    pub unsafe fn destroy_stream(&self, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the handle.
        unsafe { call!(self, hipStreamDestroy | cuStreamDestroy_v2(stream.raw())) }
    }

    /// # Safety
    /// The stream is live.
    pub unsafe fn synchronize_stream(&self, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the handle.
        unsafe { call!(self, hipStreamSynchronize | cuStreamSynchronize(stream.raw())) }
    }

    /// # Safety
    /// The stream and the event are live.
    pub unsafe fn stream_wait(&self, stream: Handle, event: Handle) -> Status {
        // SAFETY: the caller vouches for the handles.
        unsafe { call!(self, hipStreamWaitEvent | cuStreamWaitEvent(stream.raw(), event.raw(), 0)) }
    }

    pub fn create_event(&self) -> Status<Handle> {
        // SAFETY: it stores one handle.
        Handle::from_call(|out| unsafe {
            call!(
                self,
                hipEventCreateWithFlags(out.cast(), hip::hipEventDisableTiming)
                    | cuEventCreate(out.cast(), cuda::CU_EVENT_DISABLE_TIMING)
            )
        })
    }

    /// # Safety
    /// The event is live, and is not used again.
    pub unsafe fn destroy_event(&self, event: Handle) -> Status {
        // SAFETY: the caller vouches for the handle.
        unsafe { call!(self, hipEventDestroy | cuEventDestroy_v2(event.raw())) }
    }

    /// # Safety
    /// The event and the stream are live.
    pub unsafe fn record(&self, event: Handle, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the handles.
        unsafe { call!(self, hipEventRecord | cuEventRecord(event.raw(), stream.raw())) }
    }

    /// # Safety
    /// The event is live.
    pub unsafe fn is_reached(&self, event: Handle) -> Status<bool> {
        // SAFETY: the caller vouches for the handle.
        match unsafe { call!(self, hipEventQuery | cuEventQuery(event.raw())) } {
            Err(failure) if failure.is_not_ready() => Ok(false),
            status => status.map(|()| true),
        }
    }

    /// # Safety
    /// The event is live.
    pub unsafe fn synchronize_event(&self, event: Handle) -> Status {
        // SAFETY: the caller vouches for the handle.
        unsafe { call!(self, hipEventSynchronize | cuEventSynchronize(event.raw())) }
    }
}
