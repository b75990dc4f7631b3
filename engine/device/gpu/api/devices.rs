//! The calls that start a runtime, and that choose, describe and connect its devices.

use std::ffi::{CStr, c_int, c_uint};

use super::{Api, Handle, Status, cuda, hip};

/// What makes a device current: its ordinal on HIP, and its primary context on CUDA.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub(super) ordinal: c_int,
    pub(super) handle: Handle,
}

/// Room for any version's device properties, which have grown from 792 to 1,472 bytes.
#[repr(C, align(16))]
struct Properties([u8; 4096]);

impl Api {
    pub fn initialise(&self) -> Status {
        // SAFETY: the function takes only flags, so it can touch none of our memory.
        unsafe { call!(self, hipInit | cuInit(0)) }
    }

    /// Major, minor and patch.
    pub fn version(&self) -> Status<[u32; 3]> {
        let mut packed = 0;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe { call!(self, hipRuntimeGetVersion | cuDriverGetVersion(&raw mut packed)) }?;
        let packed = packed.unsigned_abs();
        Ok(match self {
            Self::Hip(_) => [packed / 10_000_000, packed / 100_000 % 100, packed % 100_000],
            Self::Cuda(_) => [packed / 1000, packed / 10 % 100, 0],
        })
    }

    pub fn device_count(&self) -> Status<c_int> {
        let mut count = 0;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe { call!(self, hipGetDeviceCount | cuDeviceGetCount(&raw mut count)) }?;
        Ok(count)
    }

    pub fn device_name(&self, ordinal: c_int) -> Status<String> {
        const ROOM: c_int = 256;
        let mut name = [0u8; ROOM as usize + 1];
        let start = name.as_mut_ptr().cast();
        // SAFETY: the call stores at most `ROOM` bytes, and `name` has one more.
        unsafe { call!(self, hipDeviceGetName | cuDeviceGetName(start, ROOM, ordinal)) }?;
        Ok(text(&name))
    }

    pub fn total_memory(&self, ordinal: c_int) -> Status<usize> {
        let mut bytes = 0;
        // SAFETY: the call only stores one size, through a pointer to a local.
        unsafe { call!(self, hipDeviceTotalMem | cuDeviceTotalMem_v2(&raw mut bytes, ordinal)) }?;
        Ok(bytes)
    }

    pub fn free_memory(&self) -> Status<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the call only stores two sizes, through pointers to locals.
        unsafe { call!(self, hipMemGetInfo | cuMemGetInfo_v2(&raw mut free, &raw mut total)) }?;
        Ok(free)
    }

    /// Reads a device attribute, given each vendor's number for it.
    pub fn attribute(&self, ordinal: c_int, on_hip: c_uint, on_cuda: c_uint) -> Status<u32> {
        let mut value = 0;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe {
            call!(
                self,
                hipDeviceGetAttribute(&raw mut value, on_hip, ordinal)
                    | cuDeviceGetAttribute(&raw mut value, on_cuda, ordinal)
            )
        }?;
        // HIP returns unsigned limits in this `int`.
        Ok(value.cast_unsigned())
    }

    /// What to compile for: `gfx942:sramecc+:xnack-`, `sm_90`.
    pub fn target(&self, ordinal: c_int) -> Status<String> {
        match self {
            Self::Hip(table) => {
                let mut properties = Properties([0; _]);
                let out = &raw mut properties;
                // SAFETY: `properties` is larger than either layout, and aligned for both.
                let offset = unsafe {
                    if table.hipGetDevicePropertiesR0600.is_ok() {
                        invoke!(self, table, hipGetDevicePropertiesR0600(out.cast(), ordinal))?;
                        hip::ARCH_NAME_OFFSET
                    } else {
                        invoke!(self, table, hipGetDeviceProperties(out.cast(), ordinal))?;
                        hip::ARCH_NAME_OFFSET_IN_HIP_5
                    }
                };
                Ok(text(&properties.0[offset..]))
            }
            Self::Cuda(_) => {
                let read = |which| self.attribute(ordinal, 0, which);
                let major = read(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
                let minor = read(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
                Ok(format!("sm_{major}{minor}"))
            }
        }
    }

    pub fn can_access_peer(&self, ordinal: c_int, peer: c_int) -> Status<bool> {
        let mut can = 0;
        let out = &raw mut can;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe { call!(self, hipDeviceCanAccessPeer | cuDeviceCanAccessPeer(out, ordinal, peer)) }?;
        Ok(can != 0)
    }

    /// Retains the device's context. It is never released, so a `Context` is always valid.
    pub fn context(&self, ordinal: c_int) -> Status<Context> {
        let handle = match self {
            Self::Hip(_) => Handle::NULL,
            // SAFETY: the call only stores one handle, through a pointer to a local.
            Self::Cuda(table) => Handle::from_call(|out| unsafe {
                invoke!(self, table, cuDevicePrimaryCtxRetain(out.cast(), ordinal))
            })?,
        };
        Ok(Context { ordinal, handle })
    }

    pub fn make_current(&self, context: Context) -> Status {
        // SAFETY: the context was retained by `Api::context`, and is never released.
        unsafe {
            call!(self, hipSetDevice(context.ordinal) | cuCtxSetCurrent(context.handle.raw()))
        }
    }

    pub fn synchronize(&self) -> Status {
        // SAFETY: the function takes no arguments, so it can touch none of our memory.
        unsafe { call!(self, hipDeviceSynchronize | cuCtxSynchronize()) }
    }

    pub fn enable_peer(&self, peer: Context) -> Status {
        // SAFETY: the context was retained by `Api::context`, and is never released.
        unsafe {
            call!(
                self,
                hipDeviceEnablePeerAccess(peer.ordinal, 0)
                    | cuCtxEnablePeerAccess(peer.handle.raw(), 0)
            )
        }
    }

    pub fn disable_peer(&self, peer: Context) -> Status {
        // SAFETY: the context was retained by `Api::context`, and is never released.
        unsafe {
            call!(
                self,
                hipDeviceDisablePeerAccess(peer.ordinal)
                    | cuCtxDisablePeerAccess(peer.handle.raw())
            )
        }
    }
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}
