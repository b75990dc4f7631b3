//! A logical device.

use std::ffi::CString;

use super::api::{Pattern, Route};
use super::owned::{Event, Function, Module, PeerLink, Stream};
use super::physical::Physical;
use crate::device::{
    Address, Device, Error, ErrorKind, Launch, MemoryKind, Place, StreamKind, Transfer,
};
use crate::kernel::{Image, Kernel};

/// One case's view of a GPU.
pub struct Gpu {
    own: &'static Physical,
    all: &'static [Physical],
}

impl Gpu {
    pub(super) fn open(all: &'static [Physical], ordinal: usize) -> Result<Self, Error> {
        let own = physical(all, ordinal)?;
        own.enter()?;
        Ok(Self { own, all })
    }

    fn route(&self, from: Place, to: Place) -> Result<Route, Error> {
        Ok(match (from, to) {
            (Place::Host, Place::Host) => return Err(invalid("a copy names no device memory")),
            (Place::Managed, _) | (_, Place::Managed) => {
                return Err(Error::lacking("no managed memory"));
            }
            (Place::Host, Place::Device(_)) => Route::Upload,
            (Place::Device(_), Place::Host) => Route::Download,
            (Place::Device(from), Place::Device(to)) if from == to => Route::WithinDevice,
            (Place::Device(from), Place::Device(to)) => Route::Peer {
                from: physical(self.all, from)?.context()?,
                to: physical(self.all, to)?.context()?,
            },
        })
    }
}

impl Device for Gpu {
    type Stream = Stream;
    type Event = Event;
    type Module = Module;
    type Function = Function;
    type PeerLink = PeerLink;

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address, Error> {
        Ok(self.own.enter()?.allocate(kind, bytes.max(1))?)
    }

    unsafe fn free(&self, kind: MemoryKind, address: Address) -> Result<(), Error> {
        if address == 0 {
            return Err(invalid("the null address is not allocated"));
        }
        // SAFETY: the caller holds no reference into it.
        Ok(unsafe { self.own.enter()?.free(kind, address) }?)
    }

    fn link(&self, peer: &Self) -> Result<PeerLink, Error> {
        Ok(PeerLink::new(self.own, peer.own)?)
    }

    fn load(&self, image: &Image) -> Result<Module, Error> {
        Module::load(self.own, image)
    }

    fn function(&self, module: &Module, kernel: &Kernel) -> Result<Function, Error> {
        let symbol = CString::new(kernel.symbol.as_str())
            .map_err(|_| invalid("a kernel's symbol holds a NUL"))?;
        Ok(module.function(&symbol)?)
    }

    fn confirm_output(&self, module: &Module) -> Result<(), Error> {
        module.confirm_output()
    }

    fn stream(&self, kind: StreamKind) -> Result<Stream, Error> {
        Ok(Stream::new(self.own, kind)?)
    }

    fn event(&self) -> Result<Event, Error> {
        Ok(Event::new(self.own)?)
    }

    fn record(&self, event: &Event, stream: &Stream) -> Result<(), Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.record(event.handle(), stream.handle()) }?)
    }

    fn stream_wait(&self, stream: &Stream, event: &Event) -> Result<(), Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.stream_wait(stream.handle(), event.handle()) }?)
    }

    fn is_reached(&self, event: &Event) -> Result<bool, Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.is_reached(event.handle()) }?)
    }

    fn synchronize_event(&self, event: &Event) -> Result<(), Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.synchronize_event(event.handle()) }?)
    }

    fn synchronize_stream(&self, stream: &Stream) -> Result<(), Error> {
        // SAFETY: a handle is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.synchronize_stream(stream.handle()) }?)
    }

    fn synchronize(&self) -> Result<(), Error> {
        Ok(self.own.enter()?.synchronize()?)
    }

    unsafe fn copy(&self, transfer: &Transfer, stream: Option<&Stream>) -> Result<(), Error> {
        let Transfer { from: (source, from), to: (target, to), bytes } = *transfer;
        let route = self.route(source, target)?;
        let api = self.own.enter()?;
        // SAFETY: the caller vouches for host memory, and the stream is borrowed.
        Ok(unsafe {
            match stream {
                Some(stream) => api.copy_async(route, to, from, bytes, stream.handle()),
                None => api.copy(route, to, from, bytes),
            }
        }?)
    }

    unsafe fn fill(
        &self,
        address: Address,
        pattern: &[u8],
        count: usize,
        stream: Option<&Stream>,
    ) -> Result<(), Error> {
        let pattern = match *pattern {
            [a] => Pattern::Byte(a),
            [a, b] => Pattern::Half(u16::from_ne_bytes([a, b])),
            [a, b, c, d] => Pattern::Word(u32::from_ne_bytes([a, b, c, d])),
            _ => return Err(invalid("a fill's pattern is not of 1, 2 or 4 bytes")),
        };
        let api = self.own.enter()?;
        // SAFETY: the caller vouches for host memory, and the stream is borrowed.
        Ok(unsafe {
            match stream {
                Some(stream) => api.fill_async(address, pattern, count, stream.handle()),
                None => api.fill(address, pattern, count),
            }
        }?)
    }

    unsafe fn launch(
        &self,
        function: &Function,
        launch: &Launch,
        stream: &Stream,
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the function and its arguments; the stream is borrowed.
        Ok(unsafe { self.own.enter()?.launch(function.0, launch, stream.handle()) }?)
    }
}

fn physical(all: &'static [Physical], ordinal: usize) -> Result<&'static Physical, Error> {
    all.get(ordinal).ok_or_else(|| invalid(&format!("there is no GPU {ordinal}")))
}

fn invalid(message: &str) -> Error {
    Error { kind: ErrorKind::InvalidValue, vendor_name: None, message: message.into(), tag: None }
}
