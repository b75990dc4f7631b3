//! What a case does before it can be planned: it sets its limits, and runs its opening programs.

use super::job::{Bench, Output};
use super::prepare::needs_no_turn;
use crate::device::{Backend, Device};
use crate::diagnostic::Cause;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::execute::{Programs, failure};
use crate::protocol::Task;
use crate::scenario;
use crate::scenario::{Machine, Op, Opening, Scenario};
use crate::spec::Spec;

impl<B: Backend> Bench<'_, B> {
    /// Gives what it did, and brings the settings in `machine` up to date.
    pub fn open(
        &self,
        spec: &Spec,
        machine: &mut Machine,
        programs: &Programs,
        output: &mut Output,
    ) -> Result<Option<Opening>, Vec<Diagnostic>> {
        if !spec.has_opening() {
            return Ok(None);
        }
        let resolve = |machine: &Machine| {
            let allotment = self.select(spec, machine, &[])?;
            scenario::opening(spec, &self.job.case, &allotment, self)
        };
        let mut opening = resolve(machine)?;
        if self.job.task != Task::Run {
            return Ok(None);
        }
        if needs_no_turn(machine, &opening.held, &opening.ordinals) {
            machine.turn = 0;
            opening = resolve(machine)?;
        }
        self.claim(&opening.held, 0, false);
        if !opening.limits.is_empty() {
            self.set_limits(&opening, &opening.ordinals)?;
            *machine = Machine { turn: machine.turn, ..self.machine()? };
            // The programs may read the new settings, and the limits were worked out from the old.
            opening =
                Opening { limits: opening.limits, ordinals: opening.ordinals, ..resolve(machine)? };
        }
        self.name_programs(&opening.actions);
        if opening.merges_output {
            output.merge()?;
        }
        for action in &opening.actions {
            if let Op::Exec(exec) = &action.op {
                self.uplink.stage(format!("running `{}`", exec.program), Some(&action.span));
                programs.run(exec, &action.span, &opening.held)?;
            }
        }
        Ok(Some(opening))
    }

    /// A case that has chosen its devices again must not go without any part of its opening.
    pub fn complete(&self, opening: &Opening, scenario: &Scenario) -> Result<(), Diagnostic> {
        opening.check_covers(scenario)?;
        let mut ordinals = scenario.ordinals.clone();
        ordinals.retain(|ordinal| !opening.ordinals.contains(ordinal));
        self.set_limits(opening, &ordinals)
    }

    fn set_limits(&self, opening: &Opening, ordinals: &[usize]) -> Result<(), Diagnostic> {
        opening.limits.iter().try_for_each(|Spanned { value: (limit, bytes), span }| {
            let doing = format!("setting the {limit}");
            self.uplink.stage(&doing, Some(span));
            let set = |&ordinal: &usize| self.backend.open(ordinal)?.set_limit(*limit, *bytes);
            ordinals.iter().try_for_each(set).map_err(|error| failure(&error, &doing, Some(span)))
        })
    }

    /// Only `run` runs the opening programs, so the others cannot miss a file that those may make.
    pub fn unless_made_later(&self, finding: Diagnostic, spec: &Spec) -> Diagnostic {
        let is_missing_file =
            matches!(finding.cause, Some(Cause::MissingFile | Cause::MissingHeader(_)));
        match &finding.span {
            Some(span)
                if is_missing_file
                    && self.job.task != Task::Run
                    && !spec.opening_steps().is_empty() =>
            {
                let reason =
                    format!("needs a file that its opening programs may make: {}", finding.message);
                Diagnostic::skip(Code::SkipOpening, reason, span)
            }
            _ => finding,
        }
    }
}
