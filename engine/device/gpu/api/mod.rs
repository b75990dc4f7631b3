//! Wraps each pair of HIP and CUDA functions in one method, which returns a `Result`.
//!
//! The methods act on the thread's current device. Callers must release the handles they create.

/// Calls one function of a table, and gives a [`Status`].
macro_rules! invoke {
    ($api:expr, $table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match &$table.$function {
            Ok(function) => $api.check(stringify!($function), function($($argument),*)),
            Err(_) => Err($api.missing(stringify!($function))),
        }
    };
}

/// Calls whichever of two functions the vendor has. Arguments are converted with `as _` or
/// `cast()`, since the vendors' handles and addresses differ in type but not in size.
macro_rules! call {
    ($api:expr, $hip:ident | $cuda:ident $arguments:tt) => {
        call!($api, $hip $arguments | $cuda $arguments)
    };
    ($api:expr, $hip:ident $hip_arguments:tt | $cuda:ident $cuda_arguments:tt) => {
        match $api {
            Api::Hip(table) => invoke!($api, table, $hip $hip_arguments),
            Api::Cuda(table) => invoke!($api, table, $cuda $cuda_arguments),
        }
    };
}

/// Defines the methods of [`Api`] that take only handles, and return only a status.
macro_rules! handle_calls {
    ($($name:ident($($handle:ident),*) = $hip:ident | $cuda:ident $(with $flags:literal)?;)*) => {$(
        /// # Safety
        /// Each handle is live, and of the kind that its parameter names. What is destroyed or
        /// unloaded is idle and is never used again. A launched graph's nodes are safe to run.
        pub unsafe fn $name(&self, $($handle: Handle),*) -> Status {
            // SAFETY: the call takes only handles, for which the caller vouches, and flags.
            unsafe { call!(self, $hip | $cuda($($handle.raw()),* $(, $flags)?)) }
        }
    )*};
}

mod devices;
mod graphs;
mod memory;
mod modules;
mod rows;
mod settings;
mod status;
mod streams;

use std::ffi::c_void;

pub use devices::Context;
pub use graphs::Position;
pub use memory::{Pattern, Route};
pub use modules::Function;
pub use status::{Failure, Status};

use super::sys::{cuda, hip};
use crate::target::Vendor;

/// A loaded runtime library.
pub enum Api {
    Hip(Box<hip::Table>),
    Cuda(Box<cuda::Table>),
}

impl Api {
    /// # Safety
    /// Each symbol that is named like a function of the vendor's has that function's signature.
    pub unsafe fn new(
        vendor: Vendor,
        library: libloading::Library,
    ) -> Result<Self, libloading::Error> {
        // SAFETY: the caller vouches for the signatures.
        unsafe {
            Ok(match vendor {
                Vendor::Amd => Self::Hip(Box::new(hip::Table::from_library(library)?)),
                Vendor::Nvidia => Self::Cuda(Box::new(cuda::Table::from_library(library)?)),
            })
        }
    }

    handle_calls! {
        record(event, stream) = hipEventRecord | cuEventRecord;
        stream_wait(stream, event) = hipStreamWaitEvent | cuStreamWaitEvent with 0;
        synchronize_stream(stream) = hipStreamSynchronize | cuStreamSynchronize;
        synchronize_event(event) = hipEventSynchronize | cuEventSynchronize;
        launch_graph(executable, stream) = hipGraphLaunch | cuGraphLaunch;
        destroy_stream(stream) = hipStreamDestroy | cuStreamDestroy_v2;
        destroy_event(event) = hipEventDestroy | cuEventDestroy_v2;
        destroy_graph(graph) = hipGraphDestroy | cuGraphDestroy;
        destroy_executable(executable) = hipGraphExecDestroy | cuGraphExecDestroy;
        unload(module) = hipModuleUnload | cuModuleUnload;
    }

    pub fn vendor(&self) -> Vendor {
        match self {
            Self::Hip(_) => Vendor::Amd,
            Self::Cuda(_) => Vendor::Nvidia,
        }
    }
}

/// A runtime's opaque handle for a context, stream, event, module, function, graph or node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

// SAFETY: we never dereference a handle, and both runtimes accept one from any thread.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    const NULL: Self = Self(std::ptr::null_mut());

    pub fn as_word(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    fn raw<T>(self) -> *mut T {
        self.0.cast()
    }

    /// Calls `create`, and returns the handle that it stores through its argument.
    fn from_call(create: impl FnOnce(*mut Self) -> Status) -> Status<Self> {
        let mut handle = Self::NULL;
        create(&raw mut handle).map(|()| handle)
    }
}
