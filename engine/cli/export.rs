//! `hipscen export`: writes one case as a standalone HIP or CUDA program.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::TypedValueParser;

use super::arguments::{Cases, Planning, one_of};
use super::{Outcome, require_one_case, run_suite};
use crate::diagnostic::{Code, Diagnostic, Exit};
use crate::export::refusal;
use crate::output::{self, Kind, Output, Refusal};
use crate::protocol::Task;
use crate::report::{PlanFormat, PlanPrinter, Reporter, print, print_diagnostic};
use crate::suite::{Reads, Suite};
use crate::supervisor::{Event, TaskOutput};
use crate::target::Vendor;

#[derive(Args)]
pub struct ExportArguments {
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    planning: Planning,
    /// What to write [default: cuda for an NVIDIA backend or a .cu file, else hip]
    #[arg(long, value_parser = language())]
    language: Option<Vendor>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn language() -> impl TypedValueParser<Value = Vendor> {
    one_of([("hip", "For hipcc", Vendor::Amd), ("cuda", "For nvcc", Vendor::Nvidia)])
}

/// A reporter that keeps the exported program's text, and prints diagnostics as `plan` does.
struct Collector<'a> {
    program: Result<Option<String>, Diagnostic>,
    /// The files that `--out` must not replace. Planning adds more, such as headers.
    reads: &'a Reads,
}

impl Reporter for Collector<'_> {
    fn observe(&mut self, event: &Event) {
        PlanPrinter::new(PlanFormat::Text).observe(event);
        let Event::CaseFinished(case) = event else { return };
        case.watched.inputs.iter().for_each(|path| self.reads.add(path));
        let TaskOutput::Program(program) = &case.output else { return };
        self.program = match &program.last_failure {
            Some(span) if case.last_attempt.rounds > 1 => {
                let error = refusal("a fault on each of several devices", span);
                Err(error.help("give `--devices 1`, or give the step one `device`"))
            }
            _ => Ok(Some(program.text.clone())),
        };
    }
}

pub fn export(arguments: &ExportArguments) -> Outcome {
    let suite = Suite::gather(&arguments.cases.select()?.0);
    require_one_case(&suite, "a program")?;
    let out = arguments.out.as_deref();
    let is_cuda = out.and_then(Path::extension).is_some_and(|extension| extension == "cu");
    let language = arguments.language.or(is_cuda.then_some(Vendor::Nvidia));
    let mut options = arguments.planning.options(Task::Export(language))?;
    (options.reads, options.case.is_watched) = (Reads::of(&suite), out.is_some());
    let mut collector = Collector { program: Ok(None), reads: &options.reads };
    let exit = run_suite(&suite, &options, &mut [&mut collector])?.exit(false);
    match (collector.program?.filter(|_| matches!(exit, Exit::Success)), out) {
        (Some(text), Some(path)) => save(path, &text, &options.reads)?,
        (Some(text), None) => {
            print(&format!("{text}{}", output::ending(Kind::Program, text.as_bytes())))
        }
        (None, _) if suite.size == 0 && suite.problems.is_empty() => {
            print_diagnostic(&Diagnostic::note(Code::CommandNoCase, "no case was chosen"));
        }
        (None, _) => {}
    }
    Ok(exit)
}

fn save(path: &Path, text: &str, reads: &Reads) -> Result<(), Diagnostic> {
    let output = Output::to_file_or_stream(path, Kind::Program).map_err(Refusal::from);
    let saved = output.and_then(|it| it.finish_with(text.as_bytes(), reads.reader_of(path)));
    saved.map_err(|refusal| {
        let message = format!("cannot write {}: {refusal}", path.display());
        Diagnostic::error(Code::CommandExport, message)
            .help(refusal.help("give `--out` a file in a folder that can be written"))
    })
}
