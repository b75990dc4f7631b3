//! Turns liboffload's status codes into errors, and sorts them into the portable kinds.

use super::sys::*;
use crate::device::{Error, ErrorKind};

macro_rules! statuses {
    ($($kind:ident: $($name:ident)*;)*) => { &[$($(($name, stringify!($name), ErrorKind::$kind),)*)*] };
}

const STATUSES: &[(ol_errc_t, &str, ErrorKind)] = statuses! {
    Other: OL_ERRC_UNKNOWN OL_ERRC_HOST_IO OL_ERRC_NOT_FOUND OL_ERRC_HOST_TOOL_NOT_FOUND
        OL_ERRC_BACKEND_FAILURE OL_ERRC_UNINITIALIZED;
    InvalidImage: OL_ERRC_INVALID_BINARY OL_ERRC_ASSEMBLE_FAILURE OL_ERRC_COMPILE_FAILURE
        OL_ERRC_LINK_FAILURE;
    InvalidValue: OL_ERRC_INVALID_NULL_POINTER OL_ERRC_INVALID_ARGUMENT OL_ERRC_INVALID_SIZE
        OL_ERRC_INVALID_ENUMERATION OL_ERRC_INVALID_VALUE OL_ERRC_INVALID_NULL_HANDLE
        OL_ERRC_INVALID_PLATFORM OL_ERRC_INVALID_DEVICE OL_ERRC_INVALID_QUEUE OL_ERRC_INVALID_EVENT
        OL_ERRC_SYMBOL_KIND;
    OutOfMemory: OL_ERRC_OUT_OF_RESOURCES;
    Lacking: OL_ERRC_UNIMPLEMENTED;
    NotSupported: OL_ERRC_UNSUPPORTED;
};

/// Phrases in a driver's messages, and the kind that each means. Plugins report nearly all driver
/// failures as `OL_ERRC_UNKNOWN`, so only the message, which ends an error's details, can tell.
const DRIVER_MESSAGES: &[(&str, ErrorKind)] = &[
    ("out of memory", ErrorKind::OutOfMemory),
    ("invalid argument", ErrorKind::InvalidValue),
    ("too many resources requested for launch", ErrorKind::InvalidLaunch),
    ("device kernel image is invalid", ErrorKind::InvalidImage),
    ("a PTX JIT compilation failed", ErrorKind::InvalidImage),
    ("no kernel image is available", ErrorKind::NoBinary),
    ("operation not supported on global/shared address space", ErrorKind::MemoryFault),
    ("operation not supported", ErrorKind::NotSupported),
    ("an illegal memory access", ErrorKind::MemoryFault),
    ("misaligned address", ErrorKind::MemoryFault),
    ("device-side assert triggered", ErrorKind::Assert),
    ("unspecified launch failure", ErrorKind::Trap),
    ("an illegal instruction", ErrorKind::Trap),
    ("invalid program counter", ErrorKind::Trap),
    ("hardware stack error", ErrorKind::Trap),
    ("the launch timed out", ErrorKind::Trap),
    ("HSA_STATUS_ERROR_OUT_OF_RESOURCES", ErrorKind::OutOfMemory),
    ("HSA_STATUS_ERROR_INVALID_ALLOCATION", ErrorKind::OutOfMemory),
    ("HSA_STATUS_ERROR_INVALID_CODE_OBJECT", ErrorKind::InvalidImage),
];

pub fn error(call: &str, code: ol_errc_t, details: &str) -> Error {
    let (name, kind) = match STATUSES.iter().find(|status| status.0 == code) {
        Some(&(_, name, kind)) => (Some(name), kind),
        None => (None, ErrorKind::Other),
    };
    let by_words = || DRIVER_MESSAGES.iter().find(|(words, _)| details.contains(words));
    let kind = match kind {
        ErrorKind::Other => by_words().map_or(kind, |&(_, kind)| kind),
        _ => kind,
    };
    let is_refused_launch = call == "olLaunchKernel" && kind == ErrorKind::InvalidValue;
    let status = name.map_or_else(|| format!("status {code}"), str::to_owned);
    Error {
        kind: if is_refused_launch { ErrorKind::InvalidLaunch } else { kind },
        vendor_name: name.map(str::to_owned),
        message: format!("{call} failed with {status}: {details}"),
        tag: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_status_means_what_the_driver_said() {
        for (call, details, kind) in [
            ("olMemAlloc", "error in cuMemAlloc: out of memory", ErrorKind::OutOfMemory),
            ("olMemcpy", "error in cuMemcpyHtoDAsync: invalid argument", ErrorKind::InvalidValue),
            ("olLaunchKernel", "for 'k': invalid argument", ErrorKind::InvalidLaunch),
            ("olLaunchKernel", "an illegal memory access was encountered", ErrorKind::MemoryFault),
            ("olSyncQueue", "device-side assert triggered", ErrorKind::Assert),
            ("olSyncQueue", "something new", ErrorKind::Other),
        ] {
            let error = error(call, OL_ERRC_UNKNOWN, details);
            assert_eq!(error.kind, kind, "{error}");
            assert_eq!(error.vendor_name.as_deref(), Some("OL_ERRC_UNKNOWN"));
        }
    }

    #[test]
    fn a_specific_status_decides_the_kind_whatever_the_details_say() {
        let kind = |code| error("olMemFill", code, "out of memory").kind;
        assert_eq!(kind(OL_ERRC_UNIMPLEMENTED), ErrorKind::Lacking);
        assert_eq!(kind(OL_ERRC_INVALID_SIZE), ErrorKind::InvalidValue);
        assert_eq!(error("olInit", 99, "why").message, "olInit failed with status 99: why");
    }
}
