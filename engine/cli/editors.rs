//! What editors, shells and `man` are given.

use std::path::Path;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::arguments::Arguments;
use crate::diagnostic::{Code, Diagnostic};
use crate::output::{Kind, Output, Refusal};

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

/// A page that cannot be written does not keep the others from it.
pub fn write_man_pages(folder: &Path) -> Result<(), Vec<Diagnostic>> {
    let unwritable = |path: &Path, refusal: Refusal| {
        Diagnostic::error(Code::CommandPath, format!("cannot write {}: {refusal}", path.display()))
            .help(refusal.help("name a folder that can be written"))
    };
    std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, error.into()))?;
    let mut whole = public_command();
    whole.build();
    let (mut commands, mut errors) = (vec![&whole], Vec::new());
    while let Some(command) = commands.pop() {
        commands.extend(command.get_subcommands().filter(|command| !command.is_hide_set()));
        let page = clap_mangen::Man::new(command.clone());
        let path = folder.join(page.get_filename());
        let write = || {
            let mut output = Output::to_file(&path, Kind::ManPage)?;
            page.render(&mut output)?;
            output.finish(None)
        };
        errors.extend(write().err().map(|refusal| unwritable(&path, refusal)));
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
