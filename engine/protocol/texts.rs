//! Judges a check of a text file. The worker does so between steps, and the main process at the
//! end.

use std::io;
use std::sync::Arc;

use crate::check::judge_text;
use crate::diagnostic::{Code, Diagnostic};
use crate::module::{Image, kernel_names};
use crate::os::input;
use crate::scenario::{Check, Scenario, TextCheck, TextSource, Unit};
use crate::target::Target;

/// The most that a case may print, and the largest file that it may check as text.
pub const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// A module's targets, each with what it compiled to.
pub type Parts = Vec<(Target, Arc<Image>)>;

pub fn judge_file(check: &TextCheck) -> Vec<Diagnostic> {
    let TextSource::File(path) = &check.source.value else { return Vec::new() };
    let read = match check.asks_nothing() && path.exists() {
        true => Ok(Vec::new()),
        false => input::read_plain(path, MAX_OUTPUT_BYTES).and_then(input::narrow),
    };
    let read = read.and_then(|text| {
        // In a Latin-1 file, a UTF-8 pattern would miss a letter that is there: a false pass.
        let is_sought = || check.absent.iter().any(|pattern| !pattern.text.is_ascii());
        if is_sought() && str::from_utf8(&text).is_err() {
            let why = "it is not UTF-8, so `absent` cannot find letters beyond ASCII in it";
            return Err(io::Error::new(io::ErrorKind::InvalidData, why));
        }
        Ok(text)
    });
    let judge = |text: Vec<u8>| {
        let text = input::without_mark(&text);
        let findings = judge_text(check, text);
        if findings.is_empty() { judge_absent_without_crlf(check, text) } else { findings }
    };
    read.map(judge).unwrap_or_else(|error| {
        let about_path = "a path starts at the spec's folder, and programs run in `${tmp}`";
        let help = input::help(&error).unwrap_or(about_path);
        let error = Diagnostic::error(Code::ExpectFile, format!("{}: {error}", path.display()));
        vec![error.at(&check.source.span).help(help)]
    })
}

/// Judges `absent` again with CRLF read as LF, so that a pattern with a line's end is not missed.
fn judge_absent_without_crlf(check: &TextCheck, text: &[u8]) -> Vec<Diagnostic> {
    if check.absent.is_empty() || !text.contains(&b'\r') {
        return Vec::new();
    }
    let absent = TextCheck { equals: None, lines: None, in_order: Vec::new(), ..check.clone() };
    judge_text(&absent, String::from_utf8_lossy(text).replace("\r\n", "\n").as_bytes())
}

/// `parts` has an entry for each unit. A check must hold for each target on its own.
pub fn judge_builds(scenario: &Scenario, parts: &[Parts]) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for check in scenario.checks.iter().filter_map(Check::text) {
        let (TextSource::Build(unit) | TextSource::Assembly(unit)) = check.source.value else {
            continue;
        };
        for (target, image) in &parts[unit] {
            let found = match check.source.value {
                TextSource::Build(_) => judge_text(check, image.messages.as_bytes()),
                _ => judge_assembly(check, &scenario.units[unit], image),
            };
            let which =
                if parts[unit].len() > 1 { format!("for {target}, ") } else { String::new() };
            findings.extend(found.into_iter().map(|finding| finding.prefixed(&which)));
        }
    }
    findings
}

/// `absent` would hold where there is no code at all.
fn judge_assembly(check: &TextCheck, unit: &Unit, image: &Image) -> Vec<Diagnostic> {
    let (code, message, help) = match image.assembly.as_deref() {
        None | Some("") => {
            (Code::RunCompiler, "the compiler gave no assembly", "try `compiler = \"offline\"`")
        }
        Some(assembly) if image.kernels.is_empty() && lacks_every_kernel(assembly, unit) => (
            Code::PlanChecksNothing,
            "none of the module's kernels is in its assembly",
            "a template has no code until it is launched or explicitly instantiated",
        ),
        Some(assembly) => return judge_text(check, assembly.as_bytes()),
    };
    vec![Diagnostic::error(code, message).at(&check.source.span).help(help)]
}

/// Whether the source names kernels, and no symbol, plain or mangled, is one of them.
fn lacks_every_kernel(assembly: &str, unit: &Unit) -> bool {
    let is_there = |path: &String| {
        let name = path.rsplit("::").next().unwrap_or(path);
        let mangled = format!("{}{name}", name.len());
        let mut words = assembly.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| word == name || word.starts_with("_Z") && word.contains(&mangled))
    };
    let names = kernel_names(&unit.request.source.text);
    !names.is_empty() && !names.iter().any(is_there)
}
