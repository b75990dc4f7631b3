//! What the tests share: a scratch project to run `hipscen` in, and assertions on the outcome.

mod exported;
mod outcome;
mod project;
mod shipped;
mod snippets;
mod stand_in;
mod tables;
mod waiting;

use std::path::Path;

pub use self::exported::{build_flags, run_exported};
pub use self::outcome::Outcome;
pub use self::project::{GENEROUS_TIMEOUT, ONE_RUN, Project, run};
pub use self::shipped::{PATIENT_KERNELS, run_specs, skips_only};
pub use self::snippets::{HOSTILE, PTX, asserting, ending, launch, shell, with_kernels};
pub use self::stand_in::{logged_calls, on_stand_in, on_stand_in_with};
pub use self::tables::{all_end_as, all_pass};
pub use self::waiting::{PATIENCE, is_gone, time_out_at, wait_until};

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The full path of a file or folder of this repository.
pub fn in_repository(path: &str) -> String {
    repository().join(path).to_str().unwrap().to_owned()
}
