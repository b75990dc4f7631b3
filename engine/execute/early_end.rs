//! Ends a case in the middle of its steps, from any thread. The process ends with it.

use petgraph::graph::NodeIndex;

use super::{Checker, PlannedCase, Progress, Resources, Sanitizer};
use crate::device::{Backend, Device, Error, ErrorKind};
use crate::diagnostic::Diagnostic;

pub struct EarlyEnd<'a, B: Backend> {
    pub case: &'a PlannedCase<'a, B>,
    pub resources: &'a Resources<'a, B::Device>,
    pub progress: &'a Progress<'a>,
    pub sanitizer: &'a Sanitizer<'a, B>,
    pub checker: &'a Checker<'a, B>,
}

impl<B: Backend> EarlyEnd<'_, B> {
    /// Ends the case with a device's error. `node` is the step whose own call returned it.
    pub fn on_error(&self, error: &Error, node: Option<NodeIndex>) -> ! {
        if let (ErrorKind::Lacking, Some(node)) = (error.kind, node) {
            self.check_before_skip(node);
        }
        // After a fatal error every call fails, so the step that met it need not be its cause.
        let culprit = error.tag.or(node.filter(|_| !error.kind.is_fatal()).map(NodeIndex::index));
        let suspects = match culprit.and_then(|culprit| self.progress.site_of.get(culprit)) {
            Some(&site) => vec![site],
            None => self.progress.in_flight.in_flight(),
        };
        self.with(Some(self.progress.sites.explain(error, &suspects)))
    }

    /// Looks for failures in earlier steps, since `node` needs a missing feature and so will skip.
    fn check_before_skip(&self, node: NodeIndex) {
        let Resources { plan, devices, .. } = self.resources;
        self.resources.device_of(node).synchronize().unwrap_or_else(|e| self.on_error(&e, None));
        // Buffers are read only if no other device's thread can be writing or freeing them.
        if devices.len() == 1 || plan.scenario.runs_alone(plan.action(node)) {
            self.checker.check_implicit();
        }
    }

    /// Ends the case with a finding, or with `None` after the fatal error that it expects.
    pub fn with(&self, finding: Option<Diagnostic>) -> ! {
        self.case.backend.flush_output();
        let finding = self.sanitizer.report(finding);
        if finding.is_none() {
            self.checker.send_measurements();
        }
        self.case.link.abandon(finding)
    }
}
