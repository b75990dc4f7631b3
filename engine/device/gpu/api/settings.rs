//! The current device's flags, preferences and limits.

use std::ffi::c_uint;

use super::{Api, Status, cuda, hip};
use crate::device::Limit;

/// Our name for a choice, and HIP's and CUDA's numbers for it.
type Choice = (&'static str, c_uint, c_uint);

const CACHE_CONFIGS: [Choice; 4] = [
    ("prefer_none", hip::hipFuncCachePreferNone, cuda::CU_FUNC_CACHE_PREFER_NONE),
    ("prefer_shared", hip::hipFuncCachePreferShared, cuda::CU_FUNC_CACHE_PREFER_SHARED),
    ("prefer_l1", hip::hipFuncCachePreferL1, cuda::CU_FUNC_CACHE_PREFER_L1),
    ("prefer_equal", hip::hipFuncCachePreferEqual, cuda::CU_FUNC_CACHE_PREFER_EQUAL),
];

const BANK_SIZES: [Choice; 3] = [
    ("default", hip::hipSharedMemBankSizeDefault, cuda::CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE),
    (
        "four_byte",
        hip::hipSharedMemBankSizeFourByte,
        cuda::CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE,
    ),
    (
        "eight_byte",
        hip::hipSharedMemBankSizeEightByte,
        cuda::CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE,
    ),
];

impl Api {
    pub fn device_flags(&self) -> Status<c_uint> {
        let mut flags = 0;
        // SAFETY: it stores one integer.
        unsafe { call!(self, hipGetDeviceFlags | cuCtxGetFlags(&raw mut flags)) }?;
        Ok(flags)
    }

    pub fn cache_config(&self) -> Status<String> {
        let mut number = 0;
        // SAFETY: it stores one integer.
        unsafe { call!(self, hipDeviceGetCacheConfig | cuCtxGetCacheConfig(&raw mut number)) }?;
        Ok(self.name_among(&CACHE_CONFIGS, number))
    }

    pub fn shared_memory_config(&self) -> Status<String> {
        let mut number = 0;
        let out = &raw mut number;
        // SAFETY: it stores one integer.
        unsafe { call!(self, hipDeviceGetSharedMemConfig | cuCtxGetSharedMemConfig(out)) }?;
        Ok(self.name_among(&BANK_SIZES, number))
    }

    pub fn limit(&self, limit: Limit) -> Status<usize> {
        let (mut bytes, which) = (0, self.number_of(limit));
        // SAFETY: it stores one size.
        unsafe { call!(self, hipDeviceGetLimit | cuCtxGetLimit(&raw mut bytes, which)) }?;
        Ok(bytes)
    }

    /// Gives the size that the runtime settled on, which it may have rounded or clamped.
    pub fn set_limit(&self, limit: Limit, bytes: usize) -> Status<usize> {
        // SAFETY: it takes only numbers.
        unsafe { call!(self, hipDeviceSetLimit | cuCtxSetLimit(self.number_of(limit), bytes)) }?;
        self.limit(limit)
    }

    fn number_of(&self, limit: Limit) -> c_uint {
        match limit {
            Limit::Stack => self.pick(hip::hipLimitStackSize, cuda::CU_LIMIT_STACK_SIZE),
            Limit::Heap => self.pick(hip::hipLimitMallocHeapSize, cuda::CU_LIMIT_MALLOC_HEAP_SIZE),
            Limit::PrintfBuffer => {
                self.pick(hip::hipLimitPrintfFifoSize, cuda::CU_LIMIT_PRINTF_FIFO_SIZE)
            }
        }
    }

    fn name_among(&self, choices: &[Choice], number: c_uint) -> String {
        let choice = choices.iter().find(|&&(_, hip, cuda)| self.pick(hip, cuda) == number);
        choice.map_or_else(|| format!("unknown ({number})"), |&(name, ..)| name.to_owned())
    }

    fn pick(&self, on_hip: c_uint, on_cuda: c_uint) -> c_uint {
        match self {
            Self::Hip(_) => on_hip,
            Self::Cuda(_) => on_cuda,
        }
    }
}
