//! What code is compiled for and run on: vendors, targets, backends and dialects, one table each.

mod amd;
mod backend;
mod dialect;
mod error_names;
mod name;
mod nvidia;

pub use backend::{BackendChoice, BackendConfig, BackendKind};
pub use dialect::Dialect;
pub use name::{Target, Vendor};
pub use nvidia::{Architecture, Reach};
