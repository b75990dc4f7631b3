//! Owners of liboffload's queues, events and programs, which release them on drop, ignoring errors.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use super::api::{Api, DeviceHandle, Handle, ol};
use super::sys::*;
use crate::device::Error;
use crate::os::lock;

pub struct Queue {
    api: &'static Api,
    handle: Handle<ol_queue_impl_t>,
}

impl Queue {
    /// `device` must not be the host device, on which this call crashes.
    pub fn new(api: &'static Api, device: DeviceHandle) -> Result<Self, Error> {
        let mut queue = null_mut();
        // SAFETY: devices are never released, and the result is stored in a local.
        unsafe { ol!(api, olCreateQueue(device.0, &raw mut queue)) }?;
        Ok(Self { api, handle: Handle(queue) })
    }

    pub fn handle(&self) -> ol_queue_handle_t {
        self.handle.0
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        unsafe { ol!(self.api, olSyncQueue(self.handle())) }
    }

    pub fn wait_for(&self, marker: &Marker) -> Result<(), Error> {
        let mut event = marker.handle.0;
        // SAFETY: a handle is live while its owner is borrowed, and `event` is a list of length 1.
        unsafe { ol!(self.api, olWaitEvents(self.handle(), &raw mut event, 1)) }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: `self` is the handle's one owner, so the handle is live and is not used again.
        let _ = unsafe { ol!(self.api, olDestroyQueue(self.handle())) };
    }
}

/// liboffload's event, which marks a place in a queue that is fixed when the event is made.
pub struct Marker {
    /// Keeps the queue alive, since the library reads it when asked about the event.
    queue: Arc<Queue>,
    handle: Handle<ol_event_impl_t>,
}

impl Marker {
    pub fn at_end_of(queue: &Arc<Queue>) -> Result<Self, Error> {
        let mut event = null_mut();
        // SAFETY: the queue is borrowed, and the result is stored in a local.
        unsafe { ol!(queue.api, olCreateEvent(queue.handle(), &raw mut event)) }?;
        Ok(Self { queue: queue.clone(), handle: Handle(event) })
    }

    pub fn is_reached(&self) -> Result<bool, Error> {
        let mut answer = 0u8;
        let (api, to) = (self.queue.api, (&raw mut answer).cast());
        // SAFETY: the event is borrowed, and the answer is a `bool`, of one byte.
        unsafe { ol!(api, olGetEventInfo(self.handle.0, OL_EVENT_INFO_IS_COMPLETE, 1, to)) }?;
        Ok(answer != 0)
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        unsafe { ol!(self.queue.api, olSyncEvent(self.handle.0)) }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: `self` is the handle's one owner, so the handle is live and is not used again.
        let _ = unsafe { ol!(self.queue.api, olDestroyEvent(self.handle.0)) };
    }
}

/// Serialises loading, since the library changes its list of images with no lock of its own.
static LOADER: Mutex<()> = Mutex::new(());

pub struct Program {
    api: &'static Api,
    handle: Handle<ol_program_impl_t>,
}

impl Program {
    /// `device` must not be the host device, on which this call crashes.
    pub fn load(api: &'static Api, device: DeviceHandle, image: &[u8]) -> Result<Self, Error> {
        let (_loader, mut program) = (lock(&LOADER), null_mut());
        let bytes = image.as_ptr().cast();
        // SAFETY: the library copies the image, and the result is stored in a local.
        unsafe { ol!(api, olCreateProgram(device.0, bytes, image.len(), &raw mut program)) }?;
        Ok(Self { api, handle: Handle(program) })
    }

    /// Finds a kernel, whose handle is valid while the program is loaded.
    pub fn kernel(&self, symbol: &CStr) -> Result<Handle<ol_symbol_impl_t>, Error> {
        let (_loader, mut kernel) = (lock(&LOADER), null_mut());
        let (program, name) = (self.handle.0, symbol.as_ptr());
        // SAFETY: the program and the name are borrowed, and the result is stored in a local.
        unsafe {
            ol!(self.api, olGetSymbol(program, name, OL_SYMBOL_KIND_KERNEL, &raw mut kernel))
        }?;
        Ok(Handle(kernel))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _loader = lock(&LOADER);
        // SAFETY: `self` is the handle's one owner, so the handle is live and is not used again.
        let _ = unsafe { ol!(self.api, olDestroyProgram(self.handle.0)) };
    }
}
