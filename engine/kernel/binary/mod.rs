//! GPU binaries: code objects, offload bundles, cubins, PTX and fatbins, read and written.

mod target;

pub use target::{Family, generic_target};
