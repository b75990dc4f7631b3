//! The calls that read the current device's flags and preferences, and read and set its limits.

use std::ffi::c_uint;

use super::cuda::*;
use super::hip::*;
use super::{Api, Status};
use crate::device::Limit;

/// Our name for a choice, and HIP's and CUDA's numbers for it.
type Choice = (&'static str, c_uint, c_uint);

const CACHE_CONFIGS: [Choice; 4] = [
    ("prefer_none", hipFuncCachePreferNone, CU_FUNC_CACHE_PREFER_NONE),
    ("prefer_shared", hipFuncCachePreferShared, CU_FUNC_CACHE_PREFER_SHARED),
    ("prefer_l1", hipFuncCachePreferL1, CU_FUNC_CACHE_PREFER_L1),
    ("prefer_equal", hipFuncCachePreferEqual, CU_FUNC_CACHE_PREFER_EQUAL),
];

const BANK_SIZES: [Choice; 3] = [
    ("default", hipSharedMemBankSizeDefault, CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE),
    ("four_byte", hipSharedMemBankSizeFourByte, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE),
    ("eight_byte", hipSharedMemBankSizeEightByte, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE),
];

impl Api {
    pub fn device_flags(&self) -> Status<c_uint> {
        let mut flags = 0;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe { call!(self, hipGetDeviceFlags | cuCtxGetFlags(&raw mut flags)) }?;
        Ok(flags)
    }

    pub fn cache_config(&self) -> Status<String> {
        let mut number = 0;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe { call!(self, hipDeviceGetCacheConfig | cuCtxGetCacheConfig(&raw mut number)) }?;
        Ok(self.name_among(&CACHE_CONFIGS, number))
    }

    pub fn shared_memory_config(&self) -> Status<String> {
        let mut number = 0;
        let out = &raw mut number;
        // SAFETY: the call only stores one integer, through a pointer to a local.
        unsafe { call!(self, hipDeviceGetSharedMemConfig | cuCtxGetSharedMemConfig(out)) }?;
        Ok(self.name_among(&BANK_SIZES, number))
    }

    pub fn limit(&self, limit: Limit) -> Status<usize> {
        let (mut bytes, which) = (0, self.number_of(limit));
        // SAFETY: the call only stores one size, through a pointer to a local.
        unsafe { call!(self, hipDeviceGetLimit | cuCtxGetLimit(&raw mut bytes, which)) }?;
        Ok(bytes)
    }

    /// Sets a limit, and returns the size that the runtime chose, which may be rounded or clamped.
    pub fn set_limit(&self, limit: Limit, bytes: usize) -> Status<usize> {
        // SAFETY: the function takes only numbers, so it can touch none of our memory.
        unsafe { call!(self, hipDeviceSetLimit | cuCtxSetLimit(self.number_of(limit), bytes)) }?;
        self.limit(limit)
    }

    fn number_of(&self, limit: Limit) -> c_uint {
        match limit {
            Limit::Stack => self.pick(hipLimitStackSize, CU_LIMIT_STACK_SIZE),
            Limit::Heap => self.pick(hipLimitMallocHeapSize, CU_LIMIT_MALLOC_HEAP_SIZE),
            Limit::PrintfBuffer => self.pick(hipLimitPrintfFifoSize, CU_LIMIT_PRINTF_FIFO_SIZE),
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
