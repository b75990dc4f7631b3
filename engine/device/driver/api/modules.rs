//! Loading modules and launching their kernels.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use super::{Api, Handle, Status};
use crate::device::{Address, Launch};

/// The address of each of a launch's arguments.
pub(super) struct ArgumentList(Vec<*mut c_void>);

impl ArgumentList {
    /// Both vendors need a little-endian host, so a word's low bytes are at its address.
    pub fn of(words: &[u64]) -> Self {
        Self(words.iter().map(|word| std::ptr::from_ref(word).cast_mut().cast()).collect())
    }

    pub fn as_mut_ptr(&mut self) -> *mut *mut c_void {
        if self.0.is_empty() { null_mut() } else { self.0.as_mut_ptr() }
    }
}

impl Api {
    /// # Safety
    /// `image` is a whole code object, since the runtime trusts the lengths inside it, and
    /// outlives the module, since HIP may read it again.
    pub unsafe fn load(&self, image: &[u8]) -> Status<Handle> {
        // SAFETY: the caller vouches for the image, and the call stores one handle.
        Handle::from_call(|out| unsafe {
            call!(self, hipModuleLoadData | cuModuleLoadData(out.cast(), image.as_ptr().cast()))
        })
    }

    /// # Safety
    /// The module is live and idle, and is not used again.
    pub unsafe fn unload(&self, module: Handle) -> Status {
        // SAFETY: the caller vouches for the handle.
        unsafe { call!(self, hipModuleUnload | cuModuleUnload(module.raw())) }
    }

    /// # Safety
    /// The module is live, and its device is current: HIP 6 aborts otherwise.
    pub unsafe fn function(&self, module: Handle, symbol: &CStr) -> Status<Handle> {
        // SAFETY: the caller vouches for the module, and the call stores one handle.
        Handle::from_call(|out| unsafe {
            call!(
                self,
                hipModuleGetFunction
                    | cuModuleGetFunction(out.cast(), module.raw(), symbol.as_ptr())
            )
        })
    }

    /// `None` if the module has no such variable.
    ///
    /// # Safety
    /// As for [`Api::function`].
    pub unsafe fn cuda_variable(&self, module: Handle, symbol: &CStr) -> Status<Option<Address>> {
        let Self::Cuda(table) = self else { return Err(self.missing("cuModuleGetGlobal_v2")) };
        let mut address = 0;
        let (out, name) = (&raw mut address, symbol.as_ptr());
        // SAFETY: the caller vouches for the module, and the size is optional.
        match unsafe {
            invoke!(self, table, cuModuleGetGlobal_v2(out, null_mut(), module.raw(), name))
        } {
            Err(failure) if failure.is_not_found() => Ok(None),
            status => status.map(|()| Some(address)),
        }
    }

    /// # Safety
    /// The function and the stream are live, and the arguments match the kernel's parameters.
    pub unsafe fn launch(&self, function: Handle, launch: &Launch, stream: Handle) -> Status {
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], arguments, .. } = *launch;
        let mut arguments = ArgumentList::of(arguments);
        let pointers = arguments.as_mut_ptr();
        // SAFETY: the caller vouches for all of it, and the runtime copies the arguments at once.
        unsafe {
            call!(
                self,
                hipModuleLaunchKernel
                    | cuLaunchKernel(
                        function.raw(),
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        0,
                        stream.raw(),
                        pointers,
                        null_mut()
                    )
            )
        }
    }
}
