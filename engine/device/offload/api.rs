//! Wraps liboffload's functions so that they return a `Result`, and reads its devices' properties.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use super::status;
use super::sys::*;
use crate::device::{Address, Error, ErrorKind};

/// Calls a liboffload function from `$api.table`, giving a `Result`. Use it in an `unsafe` block.
macro_rules! ol {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match &$api.table.$function {
            Ok(function) => $crate::device::offload::api::check(
                stringify!($function),
                function($($argument),*),
            ),
            Err(_) => Err($crate::device::offload::api::missing(stringify!($function))),
        }
    };
}
pub(super) use ol;

/// # Safety
/// `result` is what a function of liboffload returned.
pub unsafe fn check(call: &str, result: ol_result_t) -> Result<(), Error> {
    // SAFETY: null is success, and the library keeps any other result for ever.
    let Some(failure) = (unsafe { result.as_ref() }) else { return Ok(()) };
    // SAFETY: the details are a C string, which the library keeps as long as the result.
    let details = (!failure.Details.is_null()).then(|| unsafe { CStr::from_ptr(failure.Details) });
    Err(status::error(call, failure.Code, &details.unwrap_or(c"no details").to_string_lossy()))
}

pub fn missing(call: &str) -> Error {
    Error::new(ErrorKind::Other, format!("the library has no {call}"))
}

pub fn pointer(address: Address) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// An opaque handle to one of the library's objects.
pub struct Handle<T>(pub *mut T);

// SAFETY: liboffload ties none of its objects to a thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: liboffload allows calls on one object from several threads.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Copy for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A device's handle, which is live for the rest of the process.
pub type DeviceHandle = Handle<ol_device_impl_t>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plugin {
    Cuda,
    Amdgpu,
    /// Intel's Level Zero, or a plugin that the library has no name for.
    Other,
}

pub struct Api {
    pub table: Table,
}

impl Api {
    /// # Safety
    /// `library` is the release of liboffload that the signatures in [`Table`] were generated from.
    pub unsafe fn start(library: libloading::Library) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the signatures.
        let table = unsafe { Table::from_library(library) };
        let table = table.map_err(|error| Error::new(ErrorKind::Other, error.to_string()))?;
        let api = Self { table };
        // SAFETY: `olInit` takes no arguments, and may be called more than once.
        unsafe { ol!(api, olInit()) }?;
        Ok(api)
    }

    pub fn devices(&self) -> Result<Vec<DeviceHandle>, Error> {
        unsafe extern "C" fn push(device: ol_device_handle_t, list: *mut c_void) -> bool {
            // SAFETY: the pointer is to the list below, which nothing else uses during the call.
            unsafe { &mut *list.cast::<Vec<DeviceHandle>>() }.push(Handle(device));
            true
        }
        let mut list = Vec::<DeviceHandle>::new();
        // SAFETY: the callback is used only until the call returns.
        unsafe { ol!(self, olIterateDevices(Some(push), (&raw mut list).cast())) }?;
        Ok(list)
    }

    /// The plugin that drives a device. `None` for the host device.
    pub fn plugin(&self, device: DeviceHandle) -> Result<Option<Plugin>, Error> {
        let mut platform: ol_platform_handle_t = null_mut();
        let mut backend: ol_platform_backend_t = 0;
        // SAFETY: devices are never released, and each result goes to a local of its type and size.
        unsafe {
            let (size, to) = (size_of_val(&platform), (&raw mut platform).cast());
            ol!(self, olGetDeviceInfo(device.0, OL_DEVICE_INFO_PLATFORM, size, to))?;
            let (size, to) = (size_of_val(&backend), (&raw mut backend).cast());
            ol!(self, olGetPlatformInfo(platform, OL_PLATFORM_INFO_BACKEND, size, to))?;
        }
        Ok(match backend {
            OL_PLATFORM_BACKEND_HOST => None,
            OL_PLATFORM_BACKEND_CUDA => Some(Plugin::Cuda),
            OL_PLATFORM_BACKEND_AMDGPU => Some(Plugin::Amdgpu),
            _ => Some(Plugin::Other),
        })
    }

    /// Reads a property of a fixed size, which must be that of `T`.
    pub fn number<T: bytemuck::Pod>(
        &self,
        device: DeviceHandle,
        property: ol_device_info_t,
    ) -> Result<T, Error> {
        bytemuck::try_pod_read_unaligned(&self.answer(device, property)?).map_err(|_| {
            Error::new(ErrorKind::Other, format!("device property {property} has the wrong size"))
        })
    }

    pub fn text(&self, device: DeviceHandle, property: ol_device_info_t) -> Result<String, Error> {
        let bytes = self.answer(device, property)?;
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    fn answer(&self, device: DeviceHandle, property: ol_device_info_t) -> Result<Vec<u8>, Error> {
        let mut size = 0;
        // SAFETY: devices are never released, and the result is stored in a local.
        unsafe { ol!(self, olGetDeviceInfoSize(device.0, property, &raw mut size)) }?;
        let mut words = vec![0u64; size.div_ceil(size_of::<u64>())];
        // SAFETY: the words hold `size` bytes, aligned for any answer.
        unsafe { ol!(self, olGetDeviceInfo(device.0, property, size, words.as_mut_ptr().cast())) }?;
        Ok(bytemuck::cast_slice(&words)[..size].to_vec())
    }

    /// Queues a copy. With a null queue, it returns once the copy is complete.
    ///
    /// # Safety
    /// The queue is null or live, and host memory stays allocated until the copy completes.
    pub unsafe fn copy(
        &self,
        queue: ol_queue_handle_t,
        (target, to): (DeviceHandle, Address),
        (source, from): (DeviceHandle, Address),
        bytes: usize,
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the queue and the memory.
        unsafe { ol!(self, olMemcpy(queue, pointer(to), target.0, pointer(from), source.0, bytes)) }
    }
}
