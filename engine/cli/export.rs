//! `hipscen export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{Cases, Target};
use super::{Outcome, drive, only_one};
use crate::diagnostic::Diagnostic;
use crate::draft;
use crate::export::{Language, is_exported, refusal};
use crate::report::{Exit, PlanFormat, PlanPrinter, Reporter, complain, print};
use crate::run::{Event, Suite, Task};

#[derive(Args)]
pub struct ExportArguments {
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    target: Target,
    /// What to write [default: cuda for an NVIDIA backend or a .cu file, else hip]
    #[arg(long)]
    language: Option<Language>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Keeps the program, and prints the findings as `plan` does.
struct Collector(Result<Option<String>, Diagnostic>);

impl Reporter for Collector {
    fn observe(&mut self, event: &Event) {
        PlanPrinter::new(PlanFormat::Text).observe(event);
        let Event::CaseFinished(case) = event else { return };
        let Some(program) = &case.exported else { return };
        self.0 = match &program.last_failure {
            Some(span) if case.rounds > 1 => {
                let error = refusal("a fault on each of several devices", span);
                Err(error.help("give `--devices 1`, or give the step one `device`"))
            }
            _ => Ok(Some(program.text.clone())),
        };
    }
}

pub fn export(arguments: &ExportArguments) -> Outcome {
    let suite = Suite::gather(&arguments.cases.select()?.0);
    only_one(&suite, "a program")?;
    let out = arguments.out.as_deref();
    let is_cuda = out.and_then(Path::extension).is_some_and(|extension| extension == "cu");
    let language = arguments.language.or(is_cuda.then_some(Language::Cuda));
    let mut collector = Collector(Ok(None));
    let options = arguments.target.options(Task::Export(language))?;
    let exit = drive(&suite, &options, &mut [&mut collector])?.exit(false);
    match (collector.0?.filter(|_| matches!(exit, Exit::Success)), out) {
        (Some(text), Some(path)) => save(path, &text)?,
        (Some(text), None) => print(&text),
        (None, _) if suite.size == 0 && suite.problems.is_empty() => {
            complain(&Diagnostic::note("command::no_case", "no case was chosen"));
        }
        (None, _) => {}
    }
    Ok(exit)
}

/// It replaces only a program of its own, since a kernel's file is named just like one.
fn save(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let unwritable = |why: &dyn std::fmt::Display| {
        Diagnostic::error("command::export", format!("cannot write {}: {why}", path.display()))
            .help("give `--out` a new file, in a folder that can be written")
    };
    if path.metadata().is_ok_and(|about| !about.is_file()) {
        return std::fs::write(path, text).map_err(|error| unwritable(&error));
    }
    if std::fs::read(path).is_ok_and(|old| !old.is_empty() && !is_exported(&old)) {
        return Err(unwritable(&"it is there, and is not an exported program"));
    }
    let saved = draft::true_path(path).and_then(|place| {
        let mut draft = draft::beside(&place)?;
        draft.write_all(text.as_bytes())?;
        Ok(draft.persist(&place)?)
    });
    saved.map(drop).map_err(|error| unwritable(&error))
}
