//! Reads a spec's TOML into a model with spans, and expands the spec to its cases.

mod buffer;
mod cases;
mod constants;
mod declarations;
pub mod decode;
mod discover;
mod field;
mod hints;
pub mod keys;
mod keywords;
mod load;
mod model;
mod names;
mod outcome;
pub mod schema;
mod setting;
mod verb;

pub use buffer::{Buffer, Contents, Initial, Member};
pub use cases::{Case, Environment, environment, expand};
pub use constants::Constants;
pub use declarations::is_built_in;
pub use discover::{CONFIGURATION, discover, find_root, id_of};
pub use field::{Field, Formula, Parse, Text, count_of, integer_of};
pub use keywords::{
    Argument, Bundle, CallTime, Channel, CompilerKind, Feature, Memory, Mode, Order, Placement,
    Returns, Tool, Word, parse_duration,
};
pub use load::{SourceFile, load};
pub use model::*;
pub use names::{FACTS, Names};
pub use outcome::{PortableOutcome, StepOutcome};
pub use setting::Setting;
pub use verb::{Call, Destination, Exec, Launch, Operand, Rows, Verb, VerbKind};

type Result<T, E = crate::diagnostic::Diagnostic> = std::result::Result<T, E>;
