//! The environment variables that a worker or a spec's program is started with.

use std::process::Command;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

/// Holds the run's identity, which tells the workers of one run from those of another.
pub const RUN_VARIABLE: &str = "HIPSCEN_RUN_ID";

/// The identity of a run that this process starts: the time of the first call, and its process id.
pub fn run_identity() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        format!("{:x}-{:x}", now.as_nanos(), std::process::id())
    });
    &ID
}

/// Sets each variable for `command`. A value of `None` unsets the variable.
pub fn set_environment(command: &mut Command, variables: &[(String, Option<String>)]) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
