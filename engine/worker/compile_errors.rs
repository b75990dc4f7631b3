//! Turns a compiler's errors into diagnostics that point at the spec and the kernel's source.

use std::path::Path;

use crate::diagnostic::{Cause, Code, Diagnostic, Span, did_you_mean};
use crate::execute::span_of_line;
use crate::module::{self, CompileError, ErrorPlace};
use crate::os::input;
use crate::scenario::{Unit, UnitKind};
use crate::source::{lacks_a_file, static_regex};
use crate::target::Target;

const SHOWN_ERRORS: usize = 10;
const SHOWN_LINES: usize = 30;
const HEADER_HELP: &str = "add the header's folder to `include_dirs`, or its name to \
                           `skip_includes` if only host code needs it";

pub fn explain(unit: &Unit, target: &Target, error: &CompileError) -> Vec<Diagnostic> {
    let is_binary = matches!(unit.kind, UnitKind::Binary(_));
    let in_binary = |code, message: &str, span| {
        let message = format!("{}: {}", unit.request.source.path.display(), message.trim_end());
        let help = "`hipscen inspect` shows what it holds";
        vec![Diagnostic::error(code, message).at(span).help(help)]
    };
    match error {
        CompileError::Rejected { messages } if is_binary => {
            in_binary(Code::KernelBadBinary, messages, &unit.span)
        }
        CompileError::UnknownKernels { indices, messages } if is_binary => {
            let span = indices.first().map_or(&unit.span, |&at| &unit.launches[at]);
            in_binary(Code::KernelUnknown, messages, span)
        }
        CompileError::Rejected { messages } => vec![rejection(unit, target, messages)],
        CompileError::UnknownKernels { indices, messages } => {
            indices.iter().map(|&kernel| unknown_kernel(unit, kernel, messages)).collect()
        }
        // A missing header or a bad option is a compile error, but cannot satisfy `fails = true`.
        CompileError::Misconfigured { messages } if unit.must_fail.is_none() => {
            let error = rejection(unit, target, messages);
            vec![if lacks_a_file(messages) { error.help(HEADER_HELP) } else { error }]
        }
        CompileError::Unsupported { what, file, line } => {
            let (name, span) = locate(unit, file, *line);
            let reason = format!("the CPU device cannot run {what}, at {name}");
            let skip = Diagnostic::skip(Code::SkipConstruct, reason, &unit.span)
                .help("run it on a GPU, or give that code a portable branch under `#else`");
            vec![span.into_iter().fold(skip, |skip, span| skip.related(&span, what))]
        }
        CompileError::Profile(why) => {
            let error = Diagnostic::error(Code::KernelProfile, format!("`{}`: {why}", unit.name));
            let help = "make the profile again from this source, with `[profile] coverage = true`";
            let is_missing = unit.request.profiling.profile.as_ref().is_some_and(|it| !it.exists());
            vec![error.at(&unit.span).help(help).because(is_missing.then_some(Cause::MissingFile))]
        }
        CompileError::Unprofilable(why) => vec![unprofilable(unit, target, why)],
        CompileError::Misconfigured { messages: reason } | CompileError::Broken(reason) => {
            let message = format!("the compiler failed on `{}`: {}", unit.name, reason.trim_end());
            let help = "this is no verdict on the source; check the compiler, the module's headers, \
                        `targets` and `options`, and the free disk space";
            let error = Diagnostic::error(Code::RunCompiler, message).at(&unit.span).help(help);
            vec![error.because(missing_header(reason))]
        }
    }
}

/// Says why a module cannot have coverage or a profile. Optional coverage gives only a warning.
pub fn unprofilable(unit: &Unit, target: &Target, why: &str) -> Diagnostic {
    let profiling = &unit.request.profiling;
    let (code, what) = match profiling.profile {
        Some(_) => (Code::KernelProfile, "cannot be compiled with a profile"),
        None if unit.coverage_is_optional => {
            (Code::CoverageNotInstrumented, "runs with no coverage")
        }
        None => (Code::KernelCoverage, "cannot be compiled with coverage"),
    };
    let mut message = format!("`{}` {what} for {target}:", unit.name);
    let places = module::places(why);
    for ErrorPlace { file, line, message: said, .. } in places.iter().take(SHOWN_ERRORS) {
        message += &format!("\n  {}:{line}: {said}", file.display());
    }
    if places.is_empty() {
        why.lines().take(SHOWN_LINES).for_each(|line| message += &format!("\n  {line}"));
    }
    let is_warning = unit.coverage_is_optional && profiling.profile.is_none();
    let finding = if is_warning { Diagnostic::warning } else { Diagnostic::error };
    finding(code, message).at(&unit.span).because(missing_header(why)).help(
        "this is clang's work, and for NVIDIA it has neither the toolkit's headers nor its options",
    )
}

fn rejection(unit: &Unit, target: &Target, messages: &str) -> Diagnostic {
    let places = module::places(messages);
    let mut message = format!("`{}` does not compile for {target}", unit.name);
    let mut shown = Vec::new();
    for place in places.iter().take(SHOWN_ERRORS) {
        let (name, span) = locate(unit, &place.file, place.line);
        message += &format!("\n  {name}: {}", place.message);
        shown.extend(span.map(|span| (span, &place.message)));
    }
    if places.is_empty() {
        messages.lines().take(SHOWN_LINES).for_each(|line| message += &format!("\n  {line}"));
    }
    let help = "mend the source, or the module's `include_dirs`, `defines` or `options`";
    let error = Diagnostic::error(Code::KernelCompile, message).at(&unit.span).help(help);
    let error = error.because(missing_header(messages));
    shown.into_iter().fold(error, |error, (span, label)| error.related(&span, label))
}

/// The header that g++, clang or NVRTC says it cannot find.
fn missing_header(messages: &str) -> Option<Cause> {
    const PHRASES: &str =
        r#"error: (.+): No such file|'(.+)' file not found|open source file "(.+?)""#;
    let (_, [header]) = static_regex!(PHRASES).captures(messages)?.extract();
    Some(Cause::MissingHeader(header.to_owned()))
}

/// Gives `file:line` for a compiler's line, and its span if the file can be read. For code that is
/// written inside the spec, the line is that of the spec's own text.
fn locate(unit: &Unit, file: &Path, line: usize) -> (String, Option<Span>) {
    let root = std::env::current_dir().and_then(|root| root.canonicalize()).unwrap_or_default();
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let file = file.strip_prefix(&root).unwrap_or(&file);
    let text = input::read_plain(file, input::MAX_DATA_BYTES).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let first_line = unit.request.source.first_line;
    let inline = text.get(unit.span.range.clone()).filter(|_| is_same_file(file, &unit.span.file));
    let line = match inline.zip(line.checked_sub(first_line)) {
        Some((string, breaks)) => first_line + breaks_as_written(string, breaks),
        None => line,
    };
    (format!("{}:{line}", file.display()), span_of_line(&file.into(), &text, line))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Counts the written lines of a quoted TOML `string` that hold its value's first `breaks` lines.
/// They differ where a `\n` makes a line break, or a `\` takes one away.
fn breaks_as_written(string: &str, mut breaks: usize) -> usize {
    let has_escapes = string.starts_with('"');
    // A line break just after the opening quotes is no part of the value.
    let body = string.trim_start_matches(['"', '\'']).trim_start_matches('\r');
    let mut bytes = body.strip_prefix('\n').unwrap_or(body).bytes().peekable();
    let mut written = 0;
    while breaks > 0 {
        match bytes.next() {
            Some(b'\n') => (written, breaks) = (written + 1, breaks - 1),
            Some(b'\\') if has_escapes && bytes.peek().is_some_and(u8::is_ascii_whitespace) => {
                while let Some(blank) = bytes.next_if(u8::is_ascii_whitespace) {
                    written += usize::from(blank == b'\n');
                }
            }
            Some(b'\\') if has_escapes => breaks -= usize::from(bytes.next() == Some(b'n')),
            Some(_) => {}
            None => break,
        }
    }
    written
}

fn unknown_variable(unit: &Unit, variable: usize, messages: &str) -> Diagnostic {
    let name = &unit.request.variables[variable];
    let mut message = format!("`{name}` names no one variable in `{}`", unit.name);
    message.extend(module::places(messages).first().map(|place| format!(": {}", place.message)));
    let help = "name a `__device__` or `__constant__` variable as in C++: `stats::weights`";
    Diagnostic::error(Code::KernelUnknown, message).at(&unit.symbols[variable]).help(help)
}

/// The error for a name that the module lacks. `kernel` indexes the kernels and then the variables.
fn unknown_kernel(unit: &Unit, kernel: usize, messages: &str) -> Diagnostic {
    let Some(name) = unit.request.kernels.get(kernel) else {
        return unknown_variable(unit, kernel - unit.request.kernels.len(), messages);
    };
    let bare = name.split(['<', '(']).next().and_then(|path| path.rsplit("::").next());
    let bare = bare.unwrap_or(name).trim();
    let known = module::kernel_names(&unit.request.source.text);
    let mut message = format!("`{}` has no kernel `{name}`", unit.name);
    let help = if known.iter().any(|known| known.rsplit("::").next() == Some(bare)) {
        let places = module::places(messages);
        message += ", or has several";
        message.extend(places.first().map(|place| format!(": {}", place.message)));
        "name it as in C++: `ops::square<float>`, or `scale(float*, int)` for an overload"
            .to_owned()
    } else {
        did_you_mean(bare, known)
    };
    Diagnostic::error(Code::KernelUnknown, message).at(&unit.launches[kernel]).help(help)
}
