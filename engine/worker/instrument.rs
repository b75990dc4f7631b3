//! Decides whether a unit (a module, for one kind of device) gets the coverage or profile it wants.

use super::compile::CompileResult;
use super::compile_errors::unprofilable;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::execute::{Fallible, SupervisorLink};
use crate::module::{CompileError, Profiling, Request};
use crate::scenario::Unit;
use crate::target::{Target, Vendor};

/// The instrumentation to compile with: what the unit asks for, or none if that cannot work.
pub fn profiling(
    unit: &Unit,
    targets: &[Target],
    is_bundle: bool,
    link: &SupervisorLink,
) -> Fallible<Profiling> {
    let Request { profiling, target, .. } = &unit.request;
    if let Some(why) = unit.why_uncovered.filter(|_| !unit.launches.is_empty()) {
        let message = format!("`{}` runs with no coverage, since {why}", unit.name);
        let warning = Diagnostic::warning(Code::CoverageNotInstrumented, message);
        link.report(warning.at(&unit.span).help("launch it from another spec too"));
    }
    if unit.must_fail.is_some() || !profiling.is_on() {
        return Ok(Profiling::default());
    }
    // For NVIDIA, instrumented code is PTX, which would load on GPUs that refuse the named cubin.
    let is_nvidia = target.vendor() == Some(Vendor::Nvidia);
    let is_other_cubin = |named: &Target| named.is_cubin() && named != target;
    let why = if is_bundle && (profiling.coverage || is_nvidia) {
        "it is a bundle"
    } else if !unit.launches.is_empty() && targets.iter().any(is_other_cubin) {
        "it asks for another GPU's cubin, and would be PTX"
    } else {
        return Ok(profiling.clone());
    };
    let finding = unprofilable(unit, target, why).help("remove its `bundle` and `targets`");
    warn_or_fail(finding, link).map(|()| Profiling::default())
}

/// Compiles a request. If its coverage is optional and cannot be had, compiles it again without.
pub fn with_fallback(
    unit: &Unit,
    request: &Request,
    link: &SupervisorLink,
    compile: impl Fn(&Request) -> CompileResult,
) -> CompileResult {
    let result = compile(request);
    if !(unit.coverage_is_optional && request.profiling.coverage) {
        return result;
    }
    let profiling = Profiling { coverage: false, ..request.profiling.clone() };
    let plain = || compile(&Request { profiling, ..request.clone() });
    let warning = |why| unprofilable(unit, &request.target, why);
    match &result {
        Ok(Err(CompileError::Unprofilable(why))) => {
            warn_or_fail(warning(why), link).and_then(|()| plain())
        }
        Err(error) if error.is(Code::KernelNotBuilt) => {
            let found = plain()?;
            let help = "give `--coverage` to `hipscen build`, and see what it says";
            warn_or_fail(warning("it was built without").help(help), link).map(|()| found)
        }
        _ => result,
    }
}

fn warn_or_fail(finding: Diagnostic, link: &SupervisorLink) -> Fallible {
    if finding.severity != Severity::Warning {
        return Err(finding);
    }
    link.report(finding);
    Ok(())
}
