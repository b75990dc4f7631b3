//! Makes sure that GPU kernels' `printf` output reaches stdout, or detects that some was lost.
//!
//! Both runtimes print through C's `stdout`. HIP's kernels wait for the host, and lose nothing.
//! CUDA's write to a buffer that silently drops lines when it is full, so hipscen's headers make
//! each module count the most bytes that its `printf` calls can have used. A binary that was built
//! without those headers has no count, and nothing else shows what the driver dropped.

use super::api::{Api, Handle, Route};
use crate::compile::PRINTF_COUNTER;
use crate::device::{Address, Error, ErrorKind, Limit, Unavailable};
use crate::target::Vendor;

const BUFFER_VARIABLE: &str = "HIPSCEN_PRINTF_BUFFER";
const DEFAULT_BUFFER_BYTES: usize = 256 << 20;

const UNCOUNTED: &str = "printf may have dropped lines: CUDA drops them without an error, and a \
                         binary that hipscen did not compile keeps no count of what it printed; \
                         give the module's `source`, or check its buffers and not its output";

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Makes C's `stdout` write each line as it ends, so that an abort loses none.
pub fn write_lines_at_once() {
    // SAFETY: `stdout` is open, and with no buffer given the C library keeps its own.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0) };
}

pub fn flush_c_streams() {
    // SAFETY: `fflush` accepts null, which means every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// The size to give a GPU's printf buffer.
pub fn wanted_buffer_bytes() -> Result<usize, Unavailable> {
    let Some(value) = std::env::var_os(BUFFER_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(DEFAULT_BUFFER_BYTES);
    };
    value.to_str().and_then(parse_bytes).ok_or_else(|| Unavailable {
        broken: true,
        reason: format!("{BUFFER_VARIABLE} is {value:?}, which is not a size"),
        help: "give a number of bytes, as in `1048576`, `512MiB` or `1GiB`".to_owned(),
    })
}

fn parse_bytes(text: &str) -> Option<usize> {
    let (digits, shift) = [("KiB", 10), ("MiB", 20), ("GiB", 30), ("", 0)]
        .into_iter()
        .find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << shift).filter(|&bytes| bytes > 0)
}

/// One GPU's printf buffer, which all of its modules share.
#[derive(Debug)]
pub struct PrintfBuffer {
    wanted: usize,
    /// The buffer's size, set by a spec's `[limits]` or else when a module that prints first loads,
    /// so that cases that never print do not pay for the memory. It stays `None` on HIP.
    capacity: Option<usize>,
    /// Each loaded module that prints, and where it keeps its count if it has one.
    counters: Vec<(Handle, Option<Address>)>,
}

impl PrintfBuffer {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, capacity: None, counters: Vec::new() }
    }

    /// Notes the size that a limit has given the buffer.
    pub fn set_capacity(&mut self, bytes: usize) {
        self.capacity = Some(bytes);
    }

    /// Gives CUDA's buffer its size, if it has none yet. CUDA refuses once a kernel has printed.
    pub fn reserve(&mut self, api: &Api) -> Result<(), Error> {
        if self.capacity.is_none() && api.vendor() == Vendor::Nvidia {
            let settled = api.set_limit(Limit::PrintfBuffer, self.wanted).map_err(|failure| {
                let message = format!(
                    "no printf buffer of {} bytes: {failure}; set {BUFFER_VARIABLE} lower",
                    self.wanted
                );
                Error { message, ..failure.into() }
            })?;
            self.set_capacity(settled);
        }
        Ok(())
    }

    /// # Safety
    /// The module stays loaded until [`Self::forget`], and its device is current.
    pub unsafe fn watch(&mut self, api: &Api, module: Handle) -> Result<(), Error> {
        if self.capacity.is_some() {
            // SAFETY: the caller vouches for the module.
            let counter =
                unsafe { api.variable(module, PRINTF_COUNTER) }?.map(|(address, _)| address);
            self.counters.push((module, counter));
        }
        Ok(())
    }

    pub fn forget(&mut self, module: Handle) {
        self.counters.retain(|&(watched, _)| watched != module);
    }

    /// Fails unless all that the loaded modules have printed would fit in the buffer at once. The
    /// driver does not promise when it empties the buffer, so that is assumed never to happen.
    pub fn confirm(&self, api: &Api) -> Result<(), Error> {
        let Some(capacity) = self.capacity else { return Ok(()) };
        let mut total = 0u64;
        for &(_, counter) in &self.counters {
            let counter = counter.ok_or_else(|| Error::new(ErrorKind::OutputLost, UNCOUNTED))?;
            let mut count = 0u64;
            let to = (&raw mut count).expose_provenance() as Address;
            // SAFETY: `count` has room, and a synchronous download ends before it returns.
            unsafe { api.copy(Route::Download, to, counter, size_of::<u64>(), None) }?;
            total = total.saturating_add(count);
        }
        if total <= capacity as u64 {
            return Ok(());
        }
        let message = format!(
            "printf may have dropped lines: the kernels needed up to {total} bytes of a buffer of \
             {capacity}; print less, or set `printf_buffer = {total}` in `[limits]`"
        );
        Err(Error::new(ErrorKind::OutputLost, message))
    }
}

#[test]
fn sizes_are_bytes_or_binary_units() {
    assert_eq!(parse_bytes("4096"), Some(4096));
    assert_eq!(parse_bytes("3MiB"), Some(3 << 20));
    for wrong in ["0", "-1", "MiB", "1MB", "1.5GiB", "99999999999999GiB"] {
        assert_eq!(parse_bytes(wrong), None, "{wrong}");
    }
}
