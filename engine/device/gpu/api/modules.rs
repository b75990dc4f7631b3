//! The calls that load modules, find their kernels and variables, and launch kernels.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

use super::{Api, Handle, Status, cuda};
use crate::device::{Address, Launch};
use crate::module::Parameter;

/// A kernel. Its module owns the handle, which is valid while the module is loaded.
pub struct Function {
    pub(super) handle: Handle,
    /// For each parameter, the index of its first word in a launch's arguments.
    starts: Vec<usize>,
}

/// The address of each of a launch's arguments.
pub(super) struct ArgumentList(Vec<*mut c_void>);

impl ArgumentList {
    /// Points at each argument's first word. Hosts are little-endian, so narrow types work too.
    pub fn of(function: &Function, words: &[u64]) -> Self {
        let starts = function.starts.iter().filter_map(|&start| words.get(start..));
        Self(starts.map(|rest| rest.as_ptr().cast_mut().cast()).collect())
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
    /// The module is live, and its device is current: HIP 6 aborts otherwise.
    pub unsafe fn function(
        &self,
        module: Handle,
        symbol: &CStr,
        parameters: &[Parameter],
    ) -> Status<Function> {
        // SAFETY: the caller vouches for the module, and the call stores one handle.
        let handle = Handle::from_call(|out| unsafe {
            call!(
                self,
                hipModuleGetFunction
                    | cuModuleGetFunction(out.cast(), module.raw(), symbol.as_ptr())
            )
        })?;
        let starts = parameters.iter().scan(0, |next, parameter| {
            Some(std::mem::replace(next, *next + parameter.kind.words()))
        });
        Ok(Function { handle, starts: starts.collect() })
    }

    /// A variable's address and size, or `None` if the module has no such variable.
    ///
    /// # Safety
    /// As for [`Api::function`].
    pub unsafe fn variable(
        &self,
        module: Handle,
        symbol: &CStr,
    ) -> Status<Option<(Address, usize)>> {
        let (mut address, mut bytes): (Address, usize) = (0, 0);
        let (out, size, name) = (&raw mut address, &raw mut bytes, symbol.as_ptr());
        // SAFETY: the caller vouches for the module, and both results are stored in locals.
        match unsafe {
            call!(
                self,
                hipModuleGetGlobal | cuModuleGetGlobal_v2(out.cast(), size, module.raw(), name)
            )
        } {
            Err(failure) if failure.is_not_found() => Ok(None),
            status => status.map(|()| Some((address, bytes))),
        }
    }

    /// Asks CUDA to allow this much dynamic shared memory, since it allows only 48 KiB unasked.
    /// Errors are ignored, since the launch that follows then fails with its own error.
    ///
    /// # Safety
    /// The function is live.
    pub(super) unsafe fn allow_shared(&self, function: &Function, bytes: u32) {
        let (Self::Cuda(table), Ok(wanted @ 1..)) = (self, c_int::try_from(bytes)) else { return };
        let (attribute, mut allowed) = (cuda::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0);
        let function = function.handle.raw();
        // SAFETY: the caller vouches for the function, and the result is stored in a local.
        unsafe {
            _ = invoke!(self, table, cuFuncGetAttribute(&raw mut allowed, attribute, function));
            if allowed < wanted {
                _ = invoke!(self, table, cuFuncSetAttribute(function, attribute, wanted));
            }
        }
    }

    /// # Safety
    /// The function and the stream are live, and the arguments match the kernel's parameters.
#[rustfmt::skip]
    pub unsafe fn launch(&self, function: &Function, launch: &Launch, stream: Handle) -> Status {
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, .. } = *launch;
        let mut arguments = ArgumentList::of(function, launch.arguments);
        let (kernel, pointers) = (function.handle, arguments.as_mut_ptr());
        // SAFETY: the caller vouches for the handles and arguments. The runtime copies the latter.
        unsafe {
            self.allow_shared(function, shared_bytes);
            if launch.cooperative {
                call!(self, hipModuleLaunchCooperativeKernel | cuLaunchCooperativeKernel(
                    kernel.raw(), gx, gy, gz, bx, by, bz, shared_bytes, stream.raw(), pointers))
            } else {
                call!(self, hipModuleLaunchKernel | cuLaunchKernel(
                    kernel.raw(), gx, gy, gz, bx, by, bz, shared_bytes, stream.raw(), pointers,
                    null_mut()))
            }
        }
    }
}
