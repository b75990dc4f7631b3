//! Pieces of specs, and other text that several tests use.

use super::in_repository;

/// Text that becomes markup, a command or a control sequence wherever it is not escaped.
pub const HOSTILE: &str = "</script><img src=x onerror='document.title=1'>]]>&\"`$(touch pwned)`|[*]{a}\\%0A\r\n::error::x\x1b[2J\x07\u{202e}\u{ffff}";

/// The smallest GPU binary that can be written by hand.
pub const PTX: &str = ".version 7.0\n.target sm_75\n.address_size 64\n\
                       .visible .entry k(.param .u64 out, .param .f32 value) { ret; }\n";

/// A spec with no kernel, whose cases pass where `condition` holds. `tables` come first.
pub fn asserting(tables: &str, condition: &str) -> String {
    format!("{tables}\n[[expect]]\nthat = \"{condition}\"\n")
}

/// A step that runs a shell script.
pub fn shell(script: &str) -> String {
    format!("[[steps]]\nexec = ['sh', '-c', {}]\n", toml::Value::from(script))
}

/// A spec that has `kernels.hip` as its module, and then the tables in `rest`.
pub fn with_kernels(rest: &str) -> String {
    format!("[modules.m]\nsource = '{}'\n{rest}", in_repository("tests/cli/support/kernels.hip"))
}

/// A step that launches one thread. The caller may append more of the step's keys.
pub fn launch(kernel: &str, arguments: &str) -> String {
    format!("[[steps]]\nlaunch = '{kernel}'\ngrid = 1\nblock = 1\nargs = [{arguments}]\n")
}

/// The arguments of the kernel `end_by` in `kernels.hip`, by how each makes it end.
pub mod ending {
    pub const MEMORY_FAULT: &str = "0";
    pub const ASSERT: &str = "1";
    pub const TRAP: &str = "2";
    /// Prints a runtime's message for a fault, and then ends its process with success.
    pub const EXIT: &str = "3";
    pub const HANG: &str = "4";
    pub const RETURN: &str = "5";
}
