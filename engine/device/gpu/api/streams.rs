//! The calls that create streams and events, and that query events.

use super::{Api, Handle, Status, cuda, hip};

impl Handle {
    pub const NULL_STREAM: Self = Self::NULL;
    /// `hipStreamPerThread` and `CU_STREAM_PER_THREAD`, whose macros bindgen cannot translate.
    pub const PER_THREAD_STREAM: Self = Self(std::ptr::without_provenance_mut(2));
}

impl Api {
    pub fn create_stream(&self) -> Status<Handle> {
        // SAFETY: the call only stores one handle, through a pointer to a local.
        Handle::from_call(|out| unsafe {
            call!(
                self,
                hipStreamCreateWithFlags(out.cast(), hip::hipStreamNonBlocking)
                    | cuStreamCreate(out.cast(), cuda::CU_STREAM_NON_BLOCKING)
            )
        })
    }

    pub fn create_event(&self, is_timer: bool) -> Status<Handle> {
        let (on_hip, on_cuda) = if is_timer {
            (0, 0)
        } else {
            (hip::hipEventDisableTiming, cuda::CU_EVENT_DISABLE_TIMING)
        };
        // SAFETY: the call only stores one handle, through a pointer to a local.
        Handle::from_call(|out| unsafe {
            call!(
                self,
                hipEventCreateWithFlags(out.cast(), on_hip) | cuEventCreate(out.cast(), on_cuda)
            )
        })
    }

    /// # Safety
    /// The events are live.
    pub unsafe fn seconds_between(&self, from: Handle, to: Handle) -> Status<f64> {
        let mut milliseconds = 0.0;
        let out = &raw mut milliseconds;
        // SAFETY: the caller vouches for the handles, and the call stores one float.
        unsafe {
            call!(self, hipEventElapsedTime | cuEventElapsedTime(out, from.raw(), to.raw()))
        }?;
        Ok(f64::from(milliseconds) / 1e3)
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
}
