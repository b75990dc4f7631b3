//! What editors, shells and `man` are given.

use std::path::Path;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::arguments::Arguments;
use crate::diagnostic::Diagnostic;

/// A kind of file that has a JSON Schema.
#[derive(Clone, Copy, ValueEnum)]
pub enum Schema {
    Spec,
    /// Known failures
    Known,
    Fleet,
    /// hipscen.toml
    Configuration,
    /// A JSON report
    Report,
}

impl Schema {
    pub fn text(self) -> &'static str {
        match self {
            Self::Spec => include_str!("../../schemas/spec.schema.json"),
            Self::Known => include_str!("../../schemas/known.schema.json"),
            Self::Fleet => include_str!("../../schemas/fleet.schema.json"),
            Self::Configuration => include_str!("../../schemas/configuration.schema.json"),
            Self::Report => include_str!("../../schemas/report.schema.json"),
        }
    }
}

/// The command line without its hidden commands, which a shell would offer.
fn public_command() -> clap::Command {
    let whole = Arguments::command();
    clap::Command::new("hipscen")
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .disable_help_subcommand(true)
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_command(), "hipscen", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub fn write_man_pages(folder: &Path) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(public_command(), folder))
        .map_err(|error| {
            let message = format!("cannot write to {}: {error}", folder.display());
            Diagnostic::error("command::path", message).help("name a folder that can be written")
        })
}
