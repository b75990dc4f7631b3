//! Generates a first spec from a file of kernels, for `hipscen new`.
//!
//! It finds the kernels in the source, has a worker compile them to get their signatures, and
//! guesses a launch for each.

mod shapes;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::text::{Launch, Module};
use crate::diagnostic::{Cause, Code, Diagnostic, Family, Span, did_you_mean};
use crate::module::{Kernel, Request, Source};
use crate::os::input;
use crate::source::{Definition, TemplateParameter, survey};
use crate::spec::{self, SourceFile, Spec};
use crate::suite::{Entry, Suite};
use crate::supervisor::{self, Event, Interrupt, Options, TaskOutput, WorkerPool};
use crate::target::Target;

/// What the user has asked `hipscen new` for.
pub struct NewSpec<'a> {
    pub source: &'a Path,
    /// The path of the new spec. The paths written in it are relative to its folder.
    pub destination: &'a Path,
    /// The kernels to take, as C++ names them. If it is empty, all are taken.
    pub kernels: &'a [String],
    pub include_dirs: &'a [PathBuf],
    pub defines: &'a [(String, String)],
}

/// Returns the new spec's text. `options` choose the backend whose compiler gives the signatures.
pub fn generate(
    new_spec: &NewSpec,
    options: &Options,
    interrupt: &Interrupt,
) -> Result<String, Vec<Diagnostic>> {
    let request = new_spec.request()?;
    let survey = survey(&request);
    let mut launches = choose(&survey.kernels, new_spec)?;
    let folder = absolute(new_spec.destination.parent().unwrap_or(Path::new("")));
    let relative = |path: &PathBuf| pathdiff::diff_paths(path, &folder).unwrap_or(path.clone());
    let mut module = Module {
        source: relative(&request.source.path),
        include_dirs: request.include_dirs.iter().map(relative).collect(),
        defines: new_spec.defines,
        missing_headers: Vec::new(),
    };
    let mut workers = WorkerPool::default();
    let mut attempt = |module: &Module, launches: &[Launch]| {
        let (path, text) = (Arc::from(new_spec.destination), text::probe(module, launches));
        compile(SourceFile { path, text }, options, interrupt, &mut workers)
    };
    let mut left_out = Vec::new();
    let kernels = loop {
        let findings = match attempt(&module, &launches) {
            Ok(kernels) => break kernels,
            Err(findings) => findings,
        };
        // Most often only host code needs a missing header, so try again without that header.
        let mut untried =
            survey.foreign_headers.iter().filter(|it| !module.missing_headers.contains(it));
        if let Some(header) = untried.find(|header| is_missing(&header.name, &findings)) {
            module.missing_headers.push(header.clone());
            continue;
        }
        let failure = explain(findings, &launches, &module);
        if launches.len() == 1 || !new_spec.kernels.is_empty() || !left_out.is_empty() {
            return Err(failure);
        }
        (launches, left_out) = (launches.into_iter())
            .partition(|launch| attempt(&module, std::slice::from_ref(launch)).is_ok());
        if launches.is_empty() || left_out.is_empty() || interrupt.is_raised() {
            return Err(failure);
        }
    };
    for launch in &mut launches {
        let kernel = kernels.iter().find(|kernel| kernel.name == launch.name);
        launch.parameters = kernel.map(|kernel| kernel.parameters.clone()).unwrap_or_default();
    }
    Ok(text::spec(&module, &launches, &left_out))
}

fn is_missing(header: &str, findings: &[Diagnostic]) -> bool {
    let cause = Some(Cause::MissingHeader(header.to_owned()));
    findings.iter().any(|finding| finding.cause == cause)
}

impl NewSpec<'_> {
    fn request(&self) -> Result<Request, Diagnostic> {
        let text = input::read_plain(self.source, input::MAX_SOURCE_BYTES)
            .and_then(input::refuse_wide_text)
            .map_err(|error| {
                let message = format!("cannot read {}: {error}", self.source.display());
                let help = input::help(&error).unwrap_or("name a file of HIP or CUDA source");
                Diagnostic::error(Code::CommandNew, message).help(help)
            })?;
        let text = input::source_text(&text);
        Ok(Request {
            source: Source { text, path: absolute(self.source), first_line: 1 },
            include_dirs: self.include_dirs.iter().map(|path| absolute(path)).collect(),
            defines: self.defines.to_vec(),
            options: Vec::new(),
            kernels: Vec::new(),
            variables: Vec::new(),
            skip_includes: Vec::new(),
            target: Target::cpu(64),
            assembly: false,
            profiling: Default::default(),
            sanitize: false,
        })
    }
}

fn absolute(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path)
}

fn choose<'a>(all: &'a [Definition], new_spec: &NewSpec) -> Result<Vec<Launch<'a>>, Diagnostic> {
    if all.is_empty() {
        let message = format!("{} defines no `__global__` function", new_spec.source.display());
        let help = "if a macro or a header holds the kernels, give `--define` or `--include-dir`";
        return Err(Diagnostic::error(Code::CommandNew, message).help(help));
    }
    if new_spec.kernels.is_empty() {
        return Ok(all.iter().map(|kernel| guess(kernel, all)).collect());
    }
    let mut launches = Vec::new();
    for wanted in indexmap::IndexSet::<&String>::from_iter(new_spec.kernels) {
        let bare = wanted.split(['<', '(']).next().unwrap_or_default().trim();
        let mut alike = all.iter().filter(|kernel| kernel.name == bare).peekable();
        let Some(&definition) = alike.peek() else {
            let help = did_you_mean(bare, all.iter().map(|kernel| &kernel.name));
            let message = format!("{} has no kernel `{bare}`", new_spec.source.display());
            return Err(Diagnostic::error(Code::CommandNew, message).help(help));
        };
        if bare == wanted {
            launches.extend(alike.map(|kernel| guess(kernel, all)));
        } else {
            let name = wanted.clone();
            launches.push(Launch { name, is_guessed: false, definition, parameters: Vec::new() });
        }
    }
    Ok(launches)
}

/// Names one function to launch: a template with likely arguments, or an overload with its types.
fn guess<'a>(definition: &'a Definition, all: &[Definition]) -> Launch<'a> {
    let mut name = definition.name.clone();
    if let Some(template) = &definition.template {
        let arguments = template.iter().map(|parameter| match parameter {
            TemplateParameter::Type => "float".to_owned(),
            TemplateParameter::Flag => "false".to_owned(),
            TemplateParameter::Number => shapes::block_side(definition).to_string(),
        });
        name += &format!("<{}>", Vec::from_iter(arguments).join(", "));
    } else if all.iter().filter(|other| other.name == name).count() > 1 {
        let types = definition.parameters.iter().map(|parameter| &*parameter.spelling);
        name += &format!("({})", Vec::from_iter(types).join(", "));
    }
    Launch { name, is_guessed: definition.template.is_some(), definition, parameters: Vec::new() }
}

fn compile(
    probe: SourceFile,
    options: &Options,
    interrupt: &Interrupt,
    workers: &mut WorkerPool,
) -> Result<Vec<Kernel>, Vec<Diagnostic>> {
    let (path, files) = (Arc::clone(&probe.path), vec![probe]);
    let spec = Arc::new(Spec::from_files(&files)?);
    let cases = spec::expand(&spec, &path, "draft", files, &[])?;
    let entries = cases.into_iter().map(|case| Entry::Case(Box::new(case), Arc::clone(&spec)));
    let (mut kernels, mut findings) = (Vec::new(), Vec::new());
    supervisor::run(&Suite::of(entries.collect()), options, interrupt, workers, &mut |event| {
        if let Event::CaseFinished(result) = event {
            findings.clone_from(&result.diagnostics);
            if let TaskOutput::Kernels(found) = &result.output {
                kernels.clone_from(found);
            }
        }
    });
    if kernels.is_empty() { Err(findings) } else { Ok(kernels) }
}

/// Restates the findings without their places in the throwaway spec that compiled the kernels.
fn explain(findings: Vec<Diagnostic>, launches: &[Launch], module: &Module) -> Vec<Diagnostic> {
    let names = Vec::from_iter(launches.iter().map(|launch| format!("`{}`", launch.name)));
    let mut help = format!(
        "it tried {}: choose with `--kernel`, and give `--include-dir`, `--define` or `--backend` as the file needs",
        names.join(", ")
    );
    if !module.missing_headers.is_empty() {
        let names = Vec::from_iter(module.missing_headers.iter().map(|header| &*header.name));
        help += &format!("; it could not find {}", names.join(", "));
    }
    let restate = |finding: Diagnostic| {
        if matches!(finding.code.family(), Family::Backend | Family::Run) {
            return finding;
        }
        let is_real = |span: &Span| finding.span.as_ref().is_none_or(|own| own.file != span.file);
        let places = finding.related.iter().filter(|place| is_real(&place.span));
        let error = Diagnostic::error(Code::CommandNew, &finding.message).help(&help);
        places.fold(error, |error, place| error.related(&place.span, &place.value))
    };
    let fallback = Diagnostic::error(Code::CommandNew, "no kernel could be compiled").help(&help);
    let errors = Vec::from_iter(findings.into_iter().map(restate));
    if errors.is_empty() { vec![fallback] } else { errors }
}
