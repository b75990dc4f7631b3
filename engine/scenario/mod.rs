//! Chooses devices for a case, and resolves it into operations on plain values.

mod buffer;
mod checks;
mod environment;
mod features;
mod filler;
mod machine;
mod model;
mod name_check;
mod op;
mod pattern;
pub mod reach;
mod resolve;
mod select;
mod values;

pub use buffer::{Buffer, BufferId, Layout, Region, Symbol, owner, shared_variable_error};
pub use checks::{Check, CheckKind, CountedLines, Expected, TextCheck, TextSource, Tolerance};
pub use environment::PlanEnvironment;
pub use filler::Filler;
use machine::DEFAULT_CPU_DEVICES;
pub use machine::{Assignment, Machine, MachineScope};
pub use model::*;
pub use name_check::{misspellings, misspellings_in};
pub use op::{Effect, GraphOp, LifetimeEvent, Op, Store};
pub use pattern::Pattern;
pub use resolve::{Overrides, Setup, resolve, resolve_setup, units_to_build};
pub use select::{MAX_DEVICES, select};
pub use values::{Bounds, Random, Values, mix};
