//! Streams, events, modules and peer links that release themselves when dropped.
//!
//! A release's errors are ignored: it fails only if the device has, and then this process exits.

use std::ffi::CStr;

use super::api::{Api, Function, Handle, Status};
use super::physical::Physical;
use crate::binary::Binary;
use crate::device::{Address, Error, ErrorKind, StreamKind};
use crate::module::{Image, Parameter};
use crate::target::Target;

/// Zeros to append to an image, since a runtime is not told its length. They end PTX, which is a C
/// string, and keep the runtime in bounds when it reads a header from an image that is too short.
const IMAGE_PADDING: [u8; 64] = [0; _];

/// A function that destroys a handle, such as [`Api::destroy_event`].
type Destroy = unsafe fn(&Api, Handle) -> Status;

/// The one owner of a handle, which is live until this is dropped.
pub struct Owned {
    pub gpu: &'static Physical,
    pub handle: Handle,
    destroy: Destroy,
}

impl Owned {
    /// # Safety
    /// The handle is `gpu`'s, nothing else owns it, and `destroy` takes handles of its kind.
    pub unsafe fn new(gpu: &'static Physical, handle: Handle, destroy: Destroy) -> Self {
        Self { gpu, handle, destroy }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the handle's one owner, and it is dropped only when the device is idle.
        _ = self.gpu.enter().and_then(|api| unsafe { (self.destroy)(api, self.handle) });
    }
}

pub struct Stream(pub(super) Owned);

impl Stream {
    pub(super) fn new(gpu: &'static Physical, kind: StreamKind) -> Status<Self> {
        let (handle, destroy): (_, Destroy) = match kind {
            StreamKind::NonBlocking => (gpu.enter()?.create_stream()?, Api::destroy_stream),
            StreamKind::Null => (Handle::NULL_STREAM, |_, _| Ok(())),
            StreamKind::PerThread => (Handle::PER_THREAD_STREAM, |_, _| Ok(())),
        };
        // SAFETY: the stream is new, or else is the runtime's own and is never destroyed.
        Ok(Self(unsafe { Owned::new(gpu, handle, destroy) }))
    }
}

pub struct Event(pub(super) Owned);

impl Event {
    pub(super) fn new(gpu: &'static Physical, is_timer: bool) -> Status<Self> {
        // SAFETY: the event is new.
        Ok(Self(unsafe {
            Owned::new(gpu, gpu.enter()?.create_event(is_timer)?, Api::destroy_event)
        }))
    }
}

pub struct Module {
    gpu: &'static Physical,
    handle: Handle,
    prints: bool,
    /// HIP may read the image for as long as it is loaded.
    _image: Vec<u8>,
}

impl Module {
    pub(super) fn load(gpu: &'static Physical, image: &Image) -> Result<Self, Error> {
        let api = gpu.enter()?;
        if image.prints {
            gpu.printf().reserve(api)?;
        }
        let bytes = [&image.bytes[..], &IMAGE_PADDING].concat();
        // SAFETY: the image is a compiler's or has been parsed, and the module keeps the bytes.
        let handle = unsafe { api.load(&bytes) }
            .map_err(|failure| refusal(failure.into(), image, &gpu.facts.target))?;
        let module = Self { gpu, handle, prints: image.prints, _image: bytes };
        if image.prints {
            // SAFETY: the device is current, and `drop` calls `forget` before it unloads.
            unsafe { gpu.printf().watch(api, handle) }?;
        }
        Ok(module)
    }

    pub(super) fn function(&self, symbol: &CStr, parameters: &[Parameter]) -> Status<Function> {
        // SAFETY: the module is live, and `enter` makes its device current.
        unsafe { self.gpu.enter()?.function(self.handle, symbol, parameters) }
    }

    pub(super) fn variable(&self, symbol: &CStr) -> Status<Option<(Address, usize)>> {
        // SAFETY: the module is live, and `enter` makes its device current.
        unsafe { self.gpu.enter()?.variable(self.handle, symbol) }
    }

    pub(super) fn confirm_output(&self) -> Result<(), Error> {
        if self.prints { self.gpu.printf().confirm(self.gpu.enter()?) } else { Ok(()) }
    }
}

/// Reports a valid binary that has no code for the GPU as `NoBinary`. The runtime's own status
/// varies with the format: CUDA calls PTX for a later GPU invalid.
fn refusal(error: Error, image: &Image, target: &Target) -> Error {
    let is_foreign = || Binary::read(&image.bytes).is_ok_and(|it| it.entry_for(target).is_none());
    if matches!(error.kind, ErrorKind::NoBinary | ErrorKind::InvalidImage) && is_foreign() {
        let message = format!("the module has no code for {target}: {error}");
        return Error { kind: ErrorKind::NoBinary, message, ..error };
    }
    error
}

impl Drop for Module {
    fn drop(&mut self) {
        self.gpu.printf().forget(self.handle);
        // SAFETY: this is the module's one owner, and whoever launched from it kept it until the
        // kernel had ended.
        _ = self.gpu.enter().and_then(|api| unsafe { api.unload(self.handle) });
    }
}

pub struct PeerLink {
    gpu: &'static Physical,
    peer: &'static Physical,
}

impl PeerLink {
    pub(super) fn new(gpu: &'static Physical, peer: &'static Physical) -> Status<Self> {
        gpu.add_link(peer).map(|()| Self { gpu, peer })
    }
}

impl Drop for PeerLink {
    fn drop(&mut self) {
        _ = self.gpu.remove_link(self.peer);
    }
}
