//! Recognises the messages with which ROCm aborts the whole process when a kernel dies.

use crate::device::{Error, ErrorKind};

/// Each message and the error that it means. The first match wins: a failed assert also traps.
const ABORT_MESSAGES: [(&str, ErrorKind); 8] = [
    ("Device-side assertion `", ErrorKind::Assert),
    ("Memory access fault by GPU", ErrorKind::MemoryFault),
    ("HSA_STATUS_ERROR_MEMORY_FAULT", ErrorKind::MemoryFault),
    ("HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION", ErrorKind::MemoryFault),
    ("Memory Fault Error", ErrorKind::MemoryFault),
    ("HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION", ErrorKind::Trap),
    ("HSA_STATUS_ERROR_EXCEPTION", ErrorKind::Trap),
    ("HW Exception by GPU", ErrorKind::Trap),
];

/// The device error that killed a worker, if its stderr shows one.
pub fn explain_abort(stderr: &str) -> Option<Error> {
    ABORT_MESSAGES.iter().find_map(|&(words, kind)| {
        let line = stderr.lines().find(|line| line.contains(words))?;
        Some(Error {
            kind,
            vendor_name: words.starts_with("HSA_").then(|| words.to_owned()),
            message: format!("the HIP runtime aborted: {}", line.trim()),
            tag: None,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRAP: &str = ":0:rocdevice.cpp :2984: Callback: Queue 0x7f10 aborting with error : \
                        HSA_STATUS_ERROR_EXCEPTION: code: 0x1016\n";

    #[test]
    fn an_abort_message_gives_the_kind_of_error() {
        let kind = |stderr: &str| explain_abort(stderr).map(|error| error.kind);
        let fault = "Memory access fault by GPU node-2 (Agent handle: 0x55d0) on address (nil).\n";
        let assert = "k.hip:3: void f(): Device-side assertion `n > 0' failed.\n";
        assert_eq!(kind(fault), Some(ErrorKind::MemoryFault));
        assert_eq!(kind(TRAP), Some(ErrorKind::Trap));
        assert_eq!(kind(&format!("{TRAP}{assert}")), Some(ErrorKind::Assert));
    }

    #[test]
    fn a_crash_of_the_host_is_not_a_device_error() {
        let stderr = "hipscen: hip_module.cpp:80: Assertion `module' failed.\nSegmentation fault\n";
        assert_eq!(explain_abort(stderr), None);
    }
}
