//! The questions that resolving a case asks of the file system and the backend.

use std::io;
use std::path::Path;

/// Does all I/O for resolving and planning. The worker process, which runs cases, implements it.
pub trait PlanEnvironment {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    fn size(&self, path: &Path) -> Option<u64>;

    fn is_folder(&self, path: &Path) -> bool;

    /// Whether the runtime exports a function of this name, for a `call` step.
    fn has_entry_point(&self, name: &str) -> bool;

    /// Whether one of the runtime's graphs can hold work for several devices.
    fn graphs_span_devices(&self) -> bool;

    fn has_tool(&self, program: &str) -> bool;

    /// The numbers in the version that `program --version` prints.
    fn tool_version(&self, program: &str) -> Option<Vec<u64>>;
}
