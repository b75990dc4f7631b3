//! `hipscen schema`, `completions` and `man`: the files for editors, shells and `man`.

use std::path::Path;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::arguments::Arguments;
use super::configuration;
use crate::diagnostic::{Code, Diagnostic};
use crate::output::{Kind, Output, Refusal};
use crate::report::record;
use crate::spec::keys::spec_schema;
use crate::spec::schema::generate;
use crate::{fleet, suite};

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
    pub fn text(self) -> String {
        match self {
            Self::Spec => spec_schema(),
            Self::Known => {
                let about = "What is broken where: a *.known.toml file.";
                generate("hipscen known failures", about, &suite::KNOWN_FILE)
            }
            Self::Fleet => {
                let about = "Which specs run on which Slurm pools: a *.fleet.toml file.";
                generate("hipscen fleet", about, &fleet::FILE)
            }
            Self::Configuration => {
                let about = "Marks a suite's root, and gives defaults for the command line.";
                generate("hipscen.toml", about, &configuration::FILE)
            }
            Self::Report => record::schema(),
        }
    }
}

/// The command line without its hidden commands, which completions would otherwise offer.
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

/// Writes a page for each command. If one cannot be written, the others still are.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::generated::assert_current;

    #[test]
    fn the_committed_schemas_are_current() {
        for schema in Schema::value_variants() {
            let kind = schema.to_possible_value().unwrap();
            assert_current(&format!("schemas/{}.schema.json", kind.get_name()), &schema.text());
        }
    }

    #[test]
    fn the_reports_schema_describes_every_field() {
        let top: serde_json::Value = Schema::Report.text().parse().unwrap();
        let records = top["definitions"].as_object().unwrap().values().chain([&top]);
        let fields = records.filter_map(|record| record["properties"].as_object()).flatten();
        for (name, field) in fields {
            assert!(field["description"].is_string(), "`{name}` has no doc comment");
        }
    }
}
