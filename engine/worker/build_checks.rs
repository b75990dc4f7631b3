//! Judges the checks of a compiler's messages and of the assembly that it made.

use super::compile::ByTarget;
use crate::check::judge_text;
use crate::diagnostic::{Code, Diagnostic};
use crate::module::{Image, kernel_names};
use crate::scenario::{Check, Scenario, TextCheck, TextSource, Unit};

/// Judges the `build` and `assembly` checks, for each target on its own. `compiled` has an entry
/// for each unit (a module as it is compiled for one kind of device).
pub fn judge(scenario: &Scenario, compiled: &[ByTarget]) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for check in scenario.checks.iter().filter_map(Check::text) {
        let source = &check.source.value;
        let (TextSource::Build(unit) | TextSource::Assembly(unit)) = *source else { continue };
        let has_several = compiled[unit].len() > 1;
        for (target, image) in &compiled[unit] {
            let found = match source {
                TextSource::Build(_) => judge_text(check, image.messages.as_bytes()),
                _ => judge_assembly(check, &scenario.units[unit], image),
            };
            let which = if has_several { format!("for {target}, ") } else { String::new() };
            findings.extend(found.into_iter().map(|finding| finding.prefixed(&which)));
        }
    }
    findings
}

/// Judges one check. Assembly with no kernel is an error: any `absent` pattern would falsely pass.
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

/// Whether the source has kernels, and no symbol in the assembly, plain or mangled, is one of them.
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
