//! Which units get the coverage or the profile that they ask for, and what the others are told.

use super::compile::{NOT_BUILT, Verdict};
use super::compile_errors::unprofilable;
use super::job::Bench;
use crate::compile::Built;
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::module::{CompileError, Profiling, Request};
use crate::scenario::{Making, Unit};
use crate::target::Target;
use crate::target::Vendor;

impl<B: Backend> Bench<'_, B> {
    /// As much of what the unit asks for as can be tried.
    pub fn profiling(&self, unit: &Unit) -> Result<Profiling, Diagnostic> {
        let Request { profiling, target, .. } = &unit.request;
        let Making::Compiled { targets, bundle, .. } = &unit.making else {
            return Ok(Profiling::default());
        };
        if let Some(why) = unit.why_uncovered.filter(|_| !unit.launches.is_empty()) {
            let message = format!("`{}` runs with no coverage, since {why}", unit.name);
            let warning = Diagnostic::warning(Code::CoverageNotInstrumented, message);
            self.uplink.report(warning.at(&unit.span).help("launch it from another spec too"));
        }
        if unit.must_fail.is_some() || !profiling.is_on() {
            return Ok(Profiling::default());
        }
        // clang makes PTX, which loads where a cubin would not.
        let is_nvidia = target.vendor() == Some(Vendor::Nvidia);
        let is_other_cubin = |named: &Target| named.is_cubin() && named != target;
        let why = if bundle.is_some() && (profiling.coverage || is_nvidia) {
            "it is a bundle"
        } else if !unit.launches.is_empty() && targets.iter().any(is_other_cubin) {
            "it asks for another GPU's cubin, and would be PTX"
        } else {
            return Ok(profiling.clone());
        };
        let finding = unprofilable(unit, target, why).help("remove its `bundle` and `targets`");
        self.excuse(finding).map(|()| Profiling::default())
    }

    /// Reports a warning, and fails with anything else.
    fn excuse(&self, finding: Diagnostic) -> Result<(), Diagnostic> {
        if finding.severity != Severity::Warning {
            return Err(finding);
        }
        self.uplink.report(finding);
        Ok(())
    }

    /// Does without coverage, where that is optional and cannot be had.
    pub fn best_verdict(
        &self,
        unit: &Unit,
        request: &Request,
        offline: bool,
        built: Option<&Built>,
    ) -> Verdict {
        let verdict = self.verdict(unit, request, offline, built);
        if !(unit.coverage_is_optional && request.profiling.coverage) {
            return verdict;
        }
        let profiling = Profiling { coverage: false, ..request.profiling.clone() };
        let plain =
            || self.verdict(unit, &Request { profiling, ..request.clone() }, offline, built);
        let warning = |why| unprofilable(unit, &request.target, why);
        match &verdict {
            Ok(Err(CompileError::Unprofilable(why))) => {
                self.excuse(warning(why)).and_then(|()| plain())
            }
            Err(error) if error.is(NOT_BUILT) => {
                let found = plain()?;
                let help = "give `--coverage` to `hipscen build`, and see what it says";
                self.excuse(warning("it was built without").help(help)).map(|()| found)
            }
            _ => verdict,
        }
    }
}
